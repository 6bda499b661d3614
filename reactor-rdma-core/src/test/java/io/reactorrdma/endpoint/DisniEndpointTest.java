package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniEndpointTest extends EndpointContract {
  DisniEndpointTest() {
    super(Fabric.disni());
  }
}
