package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniResetTest extends ResetContract {
  DisniResetTest() {
    super(Fabric.disni());
  }
}
