package io.reactorrdma.verbs.internal;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.verbs.DeviceEvent;
import java.io.IOException;
import java.util.function.Consumer;

/**
 * A reliable connected queue pair. End it with fail, a drain, detach and close, in that order; or,
 * if its loop has never seen it, with close alone.
 */
public interface QueuePair {
  /**
   * I/O loop: posts the batch in one call, and empties it. A request holds its slot in the send
   * queue until its own completion, or that of a later request, has been polled.
   */
  void postSends(WorkBatch batch) throws IOException;

  /** I/O loop: posts the batch as receives in one call, and empties it. */
  void postReceives(WorkBatch batch) throws IOException;

  /**
   * I/O loop: does what a plain WRITE would, at once and from any memory, and returns true; or does
   * nothing, and returns false. Only a provider whose peer's memory is within the processor's reach
   * can.
   */
  default boolean place(ByteBuf source, int index, int length, long remoteAddress, int remoteKey) {
    return false;
  }

  /** Returns whether a send's {@link Piece} may be any buffer, and needs no region. */
  default boolean readsAnyMemory() {
    return false;
  }

  /** I/O loop: says that the peer's memory with this key will be used. It may be ignored. */
  default void expect(int remoteKey) {}

  /** Any thread: returns the number by which completions name it. */
  int number();

  /** Sets who hears, on any thread, of the device events that concern it. */
  void onDeviceEvent(Consumer<DeviceEvent> handler);

  /** Returns the depths and counts in force. A device may have rounded the depths up. */
  QueuePairSpec query() throws IOException;

  /** Moves to the error state, in which all unfinished work completes as flushed. */
  void fail();

  /** I/O loop: promises that the loop will make no more calls on this queue pair. */
  default void detach() {}

  /** Destroys the queue pair. From then on nothing touches the memory that its requests named. */
  void close();
}
