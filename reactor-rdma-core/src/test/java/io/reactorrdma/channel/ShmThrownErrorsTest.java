package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;

class ShmThrownErrorsTest extends ThrownErrorsContract {
  ShmThrownErrorsTest() {
    super(Fabric.shm());
  }
}
