package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;

class ShmLaneInvariantsTest extends LaneInvariantsContract {
  ShmLaneInvariantsTest() {
    super(Fabric.shm());
  }
}
