package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;

@Lab
class DisniFeaturesTest extends FeaturesContract {
  DisniFeaturesTest() {
    super(Fabric.disni());
  }
}
