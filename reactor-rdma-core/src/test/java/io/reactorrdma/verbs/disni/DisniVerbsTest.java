package io.reactorrdma.verbs.disni;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.verbs.VerbsContract;

@Lab
class DisniVerbsTest extends VerbsContract {
  DisniVerbsTest() {
    super(Fabric.disni());
  }
}
