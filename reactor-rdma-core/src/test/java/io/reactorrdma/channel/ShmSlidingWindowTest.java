package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;

class ShmSlidingWindowTest extends SlidingWindowContract {
  ShmSlidingWindowTest() {
    super(Fabric.shm());
  }
}
