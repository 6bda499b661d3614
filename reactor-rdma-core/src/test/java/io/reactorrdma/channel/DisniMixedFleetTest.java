package io.reactorrdma.channel;

import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import org.junit.jupiter.api.Tag;

@Lab
@Tag("full")
class DisniMixedFleetTest extends MixedFleetContract {
  DisniMixedFleetTest() {
    super(Machine.labAddress(), TransportKind.RDMA);
  }
}
