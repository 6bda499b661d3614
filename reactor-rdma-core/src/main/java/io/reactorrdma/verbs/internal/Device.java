package io.reactorrdma.verbs.internal;

import io.netty.channel.EventLoop;
import java.io.IOException;

/** An RDMA device. A provider returns the same object for the same device. */
public interface Device {
  /** Any thread: returns what the device can do. */
  Capabilities capabilities();

  /**
   * Any thread: returns the size of the buffers in which large messages arrive. Each takes some 20
   * µs at 100 Gbit/s, so the cost of handling one is small beside its time on the wire.
   */
  default int blockBytes() {
    return 256 * 1024;
  }

  ProtectionDomain allocateDomain() throws IOException;

  /** Creates a completion queue that only {@code loop} will poll. */
  CompletionQueue createCompletionQueue(EventLoop loop, int entries, int vector) throws IOException;
}
