package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;
import java.time.Duration;
import org.junit.jupiter.api.Tag;

@Tag("full")
class ShmManyRandomCallsTest extends RandomCallsContract {
  ShmManyRandomCallsTest() {
    super(Fabric.shm(), 25, Duration.ofNanos(500_000));
  }
}
