package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;
import java.time.Duration;

class ShmRandomCallsTest extends RandomCallsContract {
  ShmRandomCallsTest() {
    super(Fabric.shm(), 6, Duration.ofNanos(500_000));
  }
}
