package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;

class ShmWireTest extends WireContract {
  ShmWireTest() {
    super(Fabric.shm(), 16 * 1024);
  }
}
