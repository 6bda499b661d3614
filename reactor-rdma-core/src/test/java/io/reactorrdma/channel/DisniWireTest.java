package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniWireTest extends WireContract {
  DisniWireTest() {
    super(Fabric.disni(), 128 * 1024);
  }
}
