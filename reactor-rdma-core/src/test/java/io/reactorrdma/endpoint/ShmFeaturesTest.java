package io.reactorrdma.endpoint;

import io.reactorrdma.fixtures.Fabric;

class ShmFeaturesTest extends FeaturesContract {
  ShmFeaturesTest() {
    super(Fabric.shm());
  }
}
