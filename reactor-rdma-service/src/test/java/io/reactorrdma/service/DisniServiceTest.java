package io.reactorrdma.service;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;

@Lab
class DisniServiceTest extends ServiceContract {
  @Override
  int longStream() {
    return 2_000;
  }

  @Override
  RdmaServer server() {
    return RdmaServer.create().host(Machine.labAddress());
  }

  @Override
  RdmaClient client() {
    return RdmaClient.create().host(Machine.labAddress());
  }

  @Override
  TransportKind transport() {
    return TransportKind.RDMA;
  }
}
