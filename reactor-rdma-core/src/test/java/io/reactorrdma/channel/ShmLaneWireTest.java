package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;

class ShmLaneWireTest extends LaneWireContract {
  ShmLaneWireTest() {
    super(Fabric.shm());
  }
}
