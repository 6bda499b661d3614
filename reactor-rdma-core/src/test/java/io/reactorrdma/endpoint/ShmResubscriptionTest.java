package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;

class ShmResubscriptionTest extends ResubscriptionContract {
  ShmResubscriptionTest() {
    super(Fabric.shm());
  }
}
