package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniGracefulStopTest extends GracefulStopContract {
  DisniGracefulStopTest() {
    super(Fabric.disni());
  }
}
