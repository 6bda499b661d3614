package io.reactorrdma.cli.interop;

import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Lab
class ClientToServeOnRdmaTest extends RespClientSuite {
  @Override
  ServerProcess start(int port) {
    return ServerProcess.serve(
        "--bind", Machine.labAddress(), "--port", "" + port, "--no-tcp", "--requirepass", PASSWORD);
  }

  @Test
  @Tag("full") // It starts a second JVM, which is slow in the lab.
  @Override
  void afterTheServerRestartsCommandsAndSubscriptionsGoOn() throws InterruptedException {
    super.afterTheServerRestartsCommandsAndSubscriptionsGoOn();
  }

  @Override
  RespClient.Builder transport(int port) {
    return RespClient.builder(RdmaClient.create().host(Machine.labAddress()).port(port));
  }
}
