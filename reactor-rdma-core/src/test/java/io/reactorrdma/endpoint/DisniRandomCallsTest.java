package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;
import java.time.Duration;
import org.junit.jupiter.api.Tag;

@Lab
@Tag("full")
class DisniRandomCallsTest extends RandomCallsContract {
  DisniRandomCallsTest() {
    super(Fabric.disni(), 4, Duration.ofMillis(15));
  }
}
