package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniCountsTest extends CountsContract {
  DisniCountsTest() {
    super(Fabric.disni());
  }

  /** Soft-RoCE's doorbell is a write to the kernel, where a card's is a store to memory. */
  @Override
  int systemCallsPerPost() {
    return 1;
  }

  @Override
  int readsPerWakeUp() {
    return 1;
  }
}
