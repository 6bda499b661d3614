package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;

class ShmSharedRegistrationsTest extends SharedRegistrationsContract {
  ShmSharedRegistrationsTest() {
    super(Fabric.shm());
  }
}
