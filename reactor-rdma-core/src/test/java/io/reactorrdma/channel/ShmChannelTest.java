package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;

class ShmChannelTest extends ChannelContract {
  ShmChannelTest() {
    super(Fabric.shm());
  }
}
