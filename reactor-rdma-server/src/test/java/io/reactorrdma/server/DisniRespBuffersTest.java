package io.reactorrdma.server;

import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.verbs.RdmaProvider;

@Lab
class DisniRespBuffersTest extends RdmaRespBuffersContract {
  @Override
  String host() {
    return Machine.labAddress();
  }

  @Override
  RdmaProvider provider() {
    return RdmaProvider.disni();
  }
}
