package io.reactorrdma.channel;

import io.reactorrdma.testing.Lab;
import org.junit.jupiter.api.Tag;

@Lab
@Tag("full")
class DisniDirectMemoryTest extends DirectMemoryContract {
  DisniDirectMemoryTest() {
    super("disni");
  }
}
