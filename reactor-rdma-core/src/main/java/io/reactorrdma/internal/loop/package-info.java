/** Event loops and the control thread. Internal. */
@NullMarked
package io.reactorrdma.internal.loop;

import org.jspecify.annotations.NullMarked;
