package io.reactorrdma.service;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.server.RdmaServer;

/** A client in auto mode, and a server that has only TCP. */
class FallbackServiceTest extends ServiceContract {

  @Override
  RdmaServer server() {
    return RdmaServer.create().mode(TransportMode.TCP);
  }

  @Override
  RdmaClient client() {
    return RdmaClient.create().mode(TransportMode.AUTO);
  }

  @Override
  TransportKind transport() {
    return TransportKind.TCP;
  }
}
