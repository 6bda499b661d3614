package io.reactorrdma.cli.interop;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;

@Lab
class LettuceOnRdmaTest extends LettuceSuite {
  @Override
  String host() {
    return Machine.labAddress();
  }

  @Override
  TransportKind transport() {
    return TransportKind.RDMA;
  }

  @Override
  AutoCloseable startServer() {
    return ServerProcess.valkey(
        0, "--rdma-bind", host(), "--rdma-port", "" + PORT, "--requirepass", PASSWORD);
  }
}
