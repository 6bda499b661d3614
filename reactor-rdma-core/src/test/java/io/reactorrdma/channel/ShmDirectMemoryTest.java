package io.reactorrdma.channel;

class ShmDirectMemoryTest extends DirectMemoryContract {
  ShmDirectMemoryTest() {
    super("shm");
  }
}
