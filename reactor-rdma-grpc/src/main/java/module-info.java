/** gRPC's servers and channels on RDMA. */
@SuppressWarnings({"module", "requires-automatic", "requires-transitive-automatic"})
module io.reactorrdma.grpc {
  requires transitive io.reactorrdma.core;
  requires static io.grpc;
  requires static io.grpc.netty;

  exports io.reactorrdma.grpc;
}
