/** What the services share. It needs only reactor-rdma-api, Reactor and Netty's buffers. */
@NullMarked
package io.reactorrdma.orders.api;

import org.jspecify.annotations.NullMarked;
