package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniLargeMessagesTest extends LargeMessagesContract {
  DisniLargeMessagesTest() {
    super(Fabric.disni());
  }
}
