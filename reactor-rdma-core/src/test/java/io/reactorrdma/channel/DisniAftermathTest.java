package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniAftermathTest extends AftermathContract {
  DisniAftermathTest() {
    super(Fabric.disni());
  }
}
