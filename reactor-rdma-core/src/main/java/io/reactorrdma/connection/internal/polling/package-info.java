/** The default event loops, and how a loop spins. Internal. */
@NullMarked
package io.reactorrdma.connection.internal.polling;

import org.jspecify.annotations.NullMarked;
