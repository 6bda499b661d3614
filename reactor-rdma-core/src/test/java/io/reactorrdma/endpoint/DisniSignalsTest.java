package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniSignalsTest extends SignalsContract {
  DisniSignalsTest() {
    super(Fabric.disni());
  }
}
