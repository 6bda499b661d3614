package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;
import java.time.Duration;

@Lab
class DisniRandomCallsTest extends RandomCallsContract {
  DisniRandomCallsTest() {
    super(Fabric.disni(), 4, Duration.ofMillis(15));
  }
}
