package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniResubscriptionTest extends ResubscriptionContract {
  DisniResubscriptionTest() {
    super(Fabric.disni());
  }
}
