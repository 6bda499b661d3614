package io.reactorrdma.verbs.internal;

import java.io.IOException;

/** Receives that several queue pairs draw on. They complete on the queue of the one that does. */
public interface SharedReceiveQueue {
  /** I/O loop: posts the batch in one call, and empties it. */
  void post(WorkBatch batch) throws IOException;

  /** Destroys the queue, after its queue pairs. */
  void close();
}
