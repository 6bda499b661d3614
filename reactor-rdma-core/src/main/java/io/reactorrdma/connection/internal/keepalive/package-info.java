/** Finding out that a peer has died. Internal. */
@NullMarked
package io.reactorrdma.connection.internal.keepalive;

import org.jspecify.annotations.NullMarked;
