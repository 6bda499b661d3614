package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;

class ShmUserMemoryTest extends UserMemoryContract {
  ShmUserMemoryTest() {
    super(Fabric.shm());
  }
}
