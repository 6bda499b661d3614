package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;

class ShmLargeMessagesTest extends LargeMessagesContract {
  ShmLargeMessagesTest() {
    super(Fabric.shm());
  }
}
