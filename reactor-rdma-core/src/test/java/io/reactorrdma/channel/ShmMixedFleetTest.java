package io.reactorrdma.channel;

class ShmMixedFleetTest extends MixedFleetContract {
  ShmMixedFleetTest() {
    super("127.0.0.1", TransportKind.SHARED_MEMORY);
  }
}
