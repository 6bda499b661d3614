/** One end of the wire tests. It is compiled against a release, and run on any build. */
@NullMarked
package io.reactorrdma.compatibility.peer;

import org.jspecify.annotations.NullMarked;
