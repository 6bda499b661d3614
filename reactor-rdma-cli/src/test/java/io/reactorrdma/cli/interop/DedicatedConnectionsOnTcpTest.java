package io.reactorrdma.cli.interop;

import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.client.resp.RespClient;
import reactor.netty.tcp.TcpClient;

class DedicatedConnectionsOnTcpTest extends DedicatedConnectionsSuite {
  @Override
  ServerProcess start(int port) {
    return ServerProcess.valkey(port, "--requirepass", RespClientSuite.PASSWORD);
  }

  @Override
  RespClient.Builder transport(int port) {
    return RespClient.builder(TcpClient.create().host("127.0.0.1").port(port));
  }
}
