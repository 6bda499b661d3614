package io.reactorrdma.connection.internal;

import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.internal.Opcode;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Hears what happens on an {@link RcConnection}, on the connection's loop. */
public interface ConnectionListener {
  /** Any event of the connection manager, before the connection acts on it. */
  default void onEvent(CmEvent event) {}

  /** The queue pair exists: memory can be allocated and receives posted. */
  void onReady();

  /** Sends can be posted. Receives may have completed before this. */
  void onEstablished(CmEvent event);

  /** A send completed, and so have all before it. Only take note: do not post or run user code. */
  void onSend(int tag, CompletionStatus status);

  /** A receive completed. Only take note: do not post or run user code. */
  void onReceive(int tag, CompletionStatus status, Opcode arrival, int length, int immediate);

  /** A poll has ended, and it is time to act on its completions. */
  void afterCompletions();

  /** The loop or the library is about to end the established connection, and will not wait. */
  default void onShutdown() {}

  /**
   * No more completions will come. Called once, whatever the state was.
   *
   * @param cause null after an orderly close by either side
   */
  void onDrained(@Nullable IOException cause);

  /** The queue pair is destroyed, so the device touches no more memory. Called once, last. */
  void onClosed(@Nullable IOException cause);

  /** The end has begun. It may be called from inside any other call, so it must only take note. */
  default void onEnding(@Nullable IOException cause) {}
}
