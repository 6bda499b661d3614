package io.reactorrdma.grpc;

import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import org.junit.jupiter.api.Tag;

@Lab
@Tag("full")
class DisniInteropTest extends InteropContract {
  @Override
  String host() {
    return Machine.labAddress();
  }
}
