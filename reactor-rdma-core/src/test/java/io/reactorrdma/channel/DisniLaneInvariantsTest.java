package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniLaneInvariantsTest extends LaneInvariantsContract {
  DisniLaneInvariantsTest() {
    super(Fabric.disni());
  }
}
