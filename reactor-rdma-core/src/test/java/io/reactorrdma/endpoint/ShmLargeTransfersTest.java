package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;

class ShmLargeTransfersTest extends LargeTransfersContract {
  ShmLargeTransfersTest() {
    super(Fabric.shm());
  }
}
