package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniMessagesTest extends MessagesContract {
  DisniMessagesTest() {
    super(Fabric.disni());
  }
}
