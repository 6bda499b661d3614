package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;

class ShmSignalsTest extends SignalsContract {
  ShmSignalsTest() {
    super(Fabric.shm());
  }
}
