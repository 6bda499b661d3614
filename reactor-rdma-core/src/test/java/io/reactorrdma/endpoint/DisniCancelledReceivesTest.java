package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniCancelledReceivesTest extends CancelledReceivesContract {
  DisniCancelledReceivesTest() {
    super(Fabric.disni());
  }
}
