/** gRPC over RDMA: {@link io.reactorrdma.grpc.RdmaGrpc} makes or changes its Netty builders. */
@NullMarked
package io.reactorrdma.grpc;

import org.jspecify.annotations.NullMarked;
