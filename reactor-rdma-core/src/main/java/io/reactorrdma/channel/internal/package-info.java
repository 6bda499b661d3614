/** Carries a Netty channel's bytes on an RDMA connection, from its set-up to its end. Internal. */
@NullMarked
package io.reactorrdma.channel.internal;

import org.jspecify.annotations.NullMarked;
