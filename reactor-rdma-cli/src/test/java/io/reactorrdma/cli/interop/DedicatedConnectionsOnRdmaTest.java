package io.reactorrdma.cli.interop;

import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;

@Lab
class DedicatedConnectionsOnRdmaTest extends DedicatedConnectionsSuite {
  @Override
  ServerProcess start(int port) {
    return ServerProcess.valkey(
        port,
        "--port",
        "0",
        "--rdma-bind",
        Machine.labAddress(),
        "--rdma-port",
        "" + port,
        "--requirepass",
        RespClientSuite.PASSWORD);
  }

  @Override
  RespClient.Builder transport(int port) {
    return RespClient.builder(RdmaClient.create().host(Machine.labAddress()).port(port));
  }
}
