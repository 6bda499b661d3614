package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;

class ShmMessagesTest extends MessagesContract {
  ShmMessagesTest() {
    super(Fabric.shm());
  }
}
