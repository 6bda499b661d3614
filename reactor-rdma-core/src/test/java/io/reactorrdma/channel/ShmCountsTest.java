package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;

class ShmCountsTest extends CountsContract {
  ShmCountsTest() {
    super(Fabric.shm());
  }

  @Override
  int systemCallsPerPost() {
    return 0;
  }
}
