package io.reactorrdma.server;

import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.server.resp.RespHandler;
import reactor.netty.DisposableServer;

class TcpServiceCallsTest extends ServiceCallsContract {
  @Override
  RespClient.Builder serve(RespHandler handler) {
    DisposableServer server =
        ends.bind(RdmaServer.create().host("127.0.0.1").mode(TransportMode.TCP).handle(handler));
    return RespClient.builder(Ends.client(server, TransportMode.TCP));
  }
}
