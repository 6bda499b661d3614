package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;

class ShmWireTest extends WireContract {
  ShmWireTest() {
    super(Fabric.shm());
  }
}
