package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;

class ShmCancelledReceivesTest extends CancelledReceivesContract {
  ShmCancelledReceivesTest() {
    super(Fabric.shm());
  }
}
