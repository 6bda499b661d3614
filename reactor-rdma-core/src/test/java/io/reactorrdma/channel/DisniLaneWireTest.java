package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniLaneWireTest extends LaneWireContract {
  DisniLaneWireTest() {
    super(Fabric.disni());
  }
}
