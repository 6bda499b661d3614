package io.reactorrdma.benchmarks.programs;

import io.netty.channel.EventLoop;
import java.util.function.Consumer;

/** A library's GET and SET on one connection. A failure ends the process. */
interface Commands {
  /** Returns the connection's loop, on which replies come. */
  EventLoop loop();

  void get(byte[] key, Consumer<byte[]> onValue);

  void set(byte[] key, byte[] value, Consumer<String> onStatus);
}
