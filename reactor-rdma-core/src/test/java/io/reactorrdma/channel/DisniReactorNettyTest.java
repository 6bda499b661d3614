package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniReactorNettyTest extends ReactorNettyContract {
  DisniReactorNettyTest() {
    super(Fabric.disni(), TransportKind.RDMA);
  }
}
