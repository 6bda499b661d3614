/** Valkey Over RDMA, the wire protocol of a channel. Internal. */
@NullMarked
package io.reactorrdma.channel.internal;

import org.jspecify.annotations.NullMarked;
