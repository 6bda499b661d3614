package io.reactorrdma.server;

import io.reactorrdma.channel.TransportMode;

class TcpRespBuffersTest extends RespBuffersContract {
  @Override
  String host() {
    return "127.0.0.1";
  }

  @Override
  TransportMode mode() {
    return TransportMode.TCP;
  }
}
