package io.reactorrdma.cli.interop;

import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import org.junit.jupiter.api.Tag;

@Lab
@Tag("full") // It starts other JVMs, which is slow in the lab.
class ClientToServeOnRdmaTest extends RespClientSuite {
  @Override
  ServerProcess start(int port) {
    return ServerProcess.serve(
        "--bind", Machine.labAddress(), "--port", "" + port, "--no-tcp", "--requirepass", PASSWORD);
  }

  @Override
  RespClient.Builder transport(int port) {
    return RespClient.builder(RdmaClient.create().host(Machine.labAddress()).port(port));
  }
}
