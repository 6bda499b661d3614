package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniChannelTest extends ChannelContract {
  DisniChannelTest() {
    super(Fabric.disni());
  }
}
