package io.reactorrdma.verbs.internal;

import io.netty.channel.EventLoop;
import java.io.IOException;

/** An RDMA device. A provider returns the same object for the same device. */
public interface Device {
  /** Any thread: returns what the device can do. */
  Capabilities capabilities();

  ProtectionDomain allocateDomain() throws IOException;

  /** Creates a completion queue that only {@code loop} will poll. */
  CompletionQueue createCompletionQueue(EventLoop loop, int entries, int vector) throws IOException;
}
