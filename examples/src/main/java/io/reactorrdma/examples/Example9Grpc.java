package io.reactorrdma.examples;

import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.protobuf.services.HealthStatusManager;
import io.reactorrdma.grpc.RdmaGrpc;
import java.net.InetSocketAddress;

/**
 * A gRPC server and client. The service is gRPC's own health check, whose generated code comes with
 * {@code grpc-services}; a service from your own {@code .proto} file takes its place.
 */
public final class Example9Grpc {
  private Example9Grpc() {}

  @SuppressWarnings("AddressSelection") // The host is a literal, so it has one address.
  public static void main(String[] arguments) throws Exception {
    RdmaGrpc rdma = RdmaGrpc.create();

    InetSocketAddress address = new InetSocketAddress("127.0.0.1", 0);
    Server server =
        rdma.serverBuilder(address, InsecureServerCredentials.create())
            .addService(new HealthStatusManager().getHealthService())
            .build()
            .start();

    String target = "127.0.0.1:" + server.getPort();
    ManagedChannel channel =
        rdma.channelBuilder(target, InsecureChannelCredentials.create()).build();
    HealthCheckRequest request = HealthCheckRequest.getDefaultInstance();
    System.out.println(HealthGrpc.newBlockingStub(channel).check(request).getStatus());

    channel.shutdown();
    server.shutdown().awaitTermination();
  }
}
