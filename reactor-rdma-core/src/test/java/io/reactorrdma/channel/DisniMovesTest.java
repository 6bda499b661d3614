package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniMovesTest extends MovesContract {
  DisniMovesTest() {
    super(Fabric.disni());
  }
}
