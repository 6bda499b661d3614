package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;

class ShmResetTest extends ResetContract {
  ShmResetTest() {
    super(Fabric.shm());
  }
}
