package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;

class ShmEndpointTest extends EndpointContract {
  ShmEndpointTest() {
    super(Fabric.shm());
  }
}
