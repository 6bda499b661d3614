package io.reactorrdma.server;

import io.reactorrdma.verbs.RdmaProvider;

class ShmChurnTest extends ChurnContract {
  @Override
  String host() {
    return "127.0.0.1";
  }

  @Override
  RdmaProvider provider() {
    return RdmaProvider.shm();
  }
}
