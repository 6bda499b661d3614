package io.reactorrdma.verbs.internal;

import java.io.IOException;

/** Where finished work is reported. If it is not polled it overruns, which is fatal. */
public interface CompletionQueue {
  /** The most completions that one poll reports. */
  int POLL_BATCH = 64;

  /**
   * Makes room for {@code entries}, and returns whether that worked. A device's queue never grows:
   * many cannot, and when a resize is refused, Broadcom's driver frees the ring that is in use.
   */
  default boolean grow(int entries) {
    return false;
  }

  /** I/O loop: starts calling {@code onEvent}, on that loop, whenever an armed queue fires. */
  void watch(Runnable onEvent);

  /** I/O loop: undoes {@link #watch}. */
  void unwatch();

  /**
   * I/O loop: asks for one event, at the next completion. Those already queued need not raise it,
   * so poll again after arming. An event may also come when there is nothing to poll.
   */
  void arm() throws IOException;

  /** I/O loop: reports up to {@link #POLL_BATCH} completions, and returns how many. */
  int poll(CompletionSink sink) throws IOException;

  /** Destroys the queue, after its queue pairs. */
  void close();
}
