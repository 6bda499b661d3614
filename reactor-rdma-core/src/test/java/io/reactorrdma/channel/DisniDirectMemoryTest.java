package io.reactorrdma.channel;

import io.reactorrdma.testing.Lab;

@Lab
class DisniDirectMemoryTest extends DirectMemoryContract {
  DisniDirectMemoryTest() {
    super("disni");
  }
}
