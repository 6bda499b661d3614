package io.reactorrdma.server;

import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import org.junit.jupiter.api.Tag;
import reactor.netty.DisposableServer;

@Lab
@Tag("full")
class DisniServiceCallsTest extends ServiceCallsContract {
  @Override
  RespClient.Builder serve(RespHandler handler) {
    DisposableServer server =
        ends.bind(
            RdmaServer.create()
                .host(Machine.labAddress())
                .mode(TransportMode.RDMA)
                .handle(handler));
    return RespClient.builder(Ends.client(server, TransportMode.RDMA));
  }
}
