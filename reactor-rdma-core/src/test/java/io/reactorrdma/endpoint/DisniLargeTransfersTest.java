package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniLargeTransfersTest extends LargeTransfersContract {
  DisniLargeTransfersTest() {
    super(Fabric.disni());
  }
}
