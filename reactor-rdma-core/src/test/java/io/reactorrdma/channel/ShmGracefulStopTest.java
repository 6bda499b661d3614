package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;

class ShmGracefulStopTest extends GracefulStopContract {
  ShmGracefulStopTest() {
    super(Fabric.shm());
  }
}
