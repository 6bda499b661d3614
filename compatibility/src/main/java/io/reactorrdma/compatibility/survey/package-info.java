/** Lists the names that a build offers. It is compiled against a release, and run on any build. */
@NullMarked
package io.reactorrdma.compatibility.survey;

import org.jspecify.annotations.NullMarked;
