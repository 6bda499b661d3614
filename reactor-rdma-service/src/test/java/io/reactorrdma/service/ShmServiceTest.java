package io.reactorrdma.service;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.server.RdmaServer;

class ShmServiceTest extends ServiceContract {

  @Override
  RdmaServer server() {
    return RdmaServer.create();
  }

  @Override
  RdmaClient client() {
    return RdmaClient.create();
  }

  @Override
  TransportKind transport() {
    return TransportKind.SHARED_MEMORY;
  }
}
