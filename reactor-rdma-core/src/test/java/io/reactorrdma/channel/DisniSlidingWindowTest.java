package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniSlidingWindowTest extends SlidingWindowContract {
  DisniSlidingWindowTest() {
    super(Fabric.disni());
  }
}
