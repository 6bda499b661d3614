package io.reactorrdma.channel.internal;

import io.reactorrdma.connection.internal.RcConnection;

/** Keeps a stream's own receives posted, a batch at a time. Owned by the connection's loop. */
final class ReceiveSlots {
  private final RcConnection connection;
  private final StreamMemory memory;
  private final int batch;
  private int used;
  private int next;

  ReceiveSlots(RcConnection connection, StreamMemory memory) {
    this.connection = connection;
    this.memory = memory;
    this.batch = memory.layout.repostBatch();
    this.used = memory.layout.receives;
  }

  void onUsed() {
    used++;
  }

  /** Posts the used ones again if they make a batch, and returns how many that was. */
  int repost() {
    // In shared mode the receives are the group's.
    if (used < batch || memory.layout.receives == 0 || connection.isEnding()) {
      return 0;
    }
    int count = used;
    for (; used > 0; used--) {
      connection
          .poster()
          .addReceive(
              next, memory.ownRegion, StreamLayout.receiveOffset(next), ControlMessage.SIZE);
      next = next + 1 == memory.layout.receives ? 0 : next + 1;
    }
    connection.poster().postReceives();
    return count;
  }
}
