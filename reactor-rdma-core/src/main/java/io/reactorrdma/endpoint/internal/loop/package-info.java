/** The default event loops, and how a loop spins. Internal. */
@NullMarked
package io.reactorrdma.endpoint.internal.loop;

import org.jspecify.annotations.NullMarked;
