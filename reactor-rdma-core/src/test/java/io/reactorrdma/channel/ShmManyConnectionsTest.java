package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;

class ShmManyConnectionsTest extends ManyConnectionsContract {
  ShmManyConnectionsTest() {
    super(Fabric.shm());
  }
}
