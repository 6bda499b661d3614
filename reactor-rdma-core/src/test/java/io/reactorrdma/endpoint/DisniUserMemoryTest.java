package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniUserMemoryTest extends UserMemoryContract {
  DisniUserMemoryTest() {
    super(Fabric.disni());
  }
}
