package io.reactorrdma.verbs.internal;

import java.io.IOException;

/** Receives that several queue pairs draw on. They complete on the queue of the one that does. */
public interface SharedReceiveQueue {
  /** I/O loop: posts the batch in one call, and empties it. */
  void post(WorkBatch batch) throws IOException;

  /**
   * Returns about how many receives will never complete. Only shm loses any: one for each sender
   * that is killed between taking a receive and using it.
   */
  default int lostReceives() {
    return 0;
  }

  /** Returns whether new peers can still find it. On shm they cannot once its file is deleted. */
  default boolean isReachable() {
    return true;
  }

  /** Destroys the queue, after its queue pairs. */
  void close();
}
