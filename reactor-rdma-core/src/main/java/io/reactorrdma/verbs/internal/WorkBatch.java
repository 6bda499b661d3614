package io.reactorrdma.verbs.internal;

import java.util.Arrays;

/** Requests to be posted in one call. Owned by one I/O loop. */
public final class WorkBatch {
  public static final int CAPACITY = 64;

  private final Work[] works = new Work[CAPACITY];
  private int size;

  public WorkBatch() {
    Arrays.setAll(works, index -> new Work());
  }

  /** Adds a request for the send queue, for the caller to fill in. */
  public Work addSend(long id, Opcode opcode, boolean signalled) {
    Work work = works[size++];
    work.reset(id, opcode, signalled);
    return work;
  }

  public void addReceive(long id, Region region, long offset, int length) {
    addSend(id, Opcode.SEND, true).local(region, offset, length);
  }

  public Work get(int index) {
    return works[index];
  }

  public int size() {
    return size;
  }

  public boolean isFull() {
    return size == CAPACITY;
  }

  /**
   * Empties the batch and returns its former size. The requests stay readable until the next add.
   */
  public int take() {
    int taken = size;
    size = 0;
    return taken;
  }
}
