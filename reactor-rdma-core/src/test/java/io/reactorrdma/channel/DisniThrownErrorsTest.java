package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniThrownErrorsTest extends ThrownErrorsContract {
  DisniThrownErrorsTest() {
    super(Fabric.disni());
  }
}
