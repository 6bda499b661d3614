/** Finding out that a peer has died. Internal. */
@NullMarked
package io.reactorrdma.endpoint.internal.keepalive;

import org.jspecify.annotations.NullMarked;
