package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniSharedRegistrationsTest extends SharedRegistrationsContract {
  DisniSharedRegistrationsTest() {
    super(Fabric.disni());
  }
}
