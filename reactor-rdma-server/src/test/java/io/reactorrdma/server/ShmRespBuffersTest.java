package io.reactorrdma.server;

import io.reactorrdma.verbs.RdmaProvider;

class ShmRespBuffersTest extends RdmaRespBuffersContract {
  @Override
  String host() {
    return "127.0.0.1";
  }

  @Override
  RdmaProvider provider() {
    return RdmaProvider.shm();
  }
}
