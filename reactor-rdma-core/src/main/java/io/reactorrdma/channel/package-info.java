/** Netty channels that carry a byte stream as Valkey Over RDMA does. */
@NullMarked
package io.reactorrdma.channel;

import org.jspecify.annotations.NullMarked;
