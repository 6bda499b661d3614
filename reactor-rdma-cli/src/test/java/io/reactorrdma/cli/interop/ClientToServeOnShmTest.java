package io.reactorrdma.cli.interop;

import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;

class ClientToServeOnShmTest extends RespClientSuite {
  @Override
  ServerProcess start(int port) {
    return ServerProcess.serve("--port", "" + port, "--no-tcp", "--requirepass", PASSWORD);
  }

  @Override
  RespClient.Builder transport(int port) {
    return RespClient.builder(RdmaClient.create().port(port));
  }
}
