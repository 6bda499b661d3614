package io.reactorrdma.verbs.internal;

import org.jspecify.annotations.Nullable;

/**
 * One request for a send or receive queue. Mutable and reused, so that posting makes no garbage.
 */
public final class Work {
  public long id;
  public Opcode opcode = Opcode.SEND;
  public boolean signalled;
  public @Nullable Region region;
  public int offset;
  public int length;
  public long remoteAddress;
  public int remoteKey;
  public int immediate;

  /** What an atomic operation adds or compares with. */
  public long operand;

  public long swap;

  /** The window to bind to the local bytes. */
  public @Nullable Window window;

  /** Names the local bytes. Without this the request has none. */
  public Work local(Region region, int offset, int length) {
    this.region = region;
    this.offset = offset;
    this.length = length;
    return this;
  }

  public Work remote(long address, int key) {
    this.remoteAddress = address;
    this.remoteKey = key;
    return this;
  }

  public Work immediate(int value) {
    this.immediate = value;
    return this;
  }

  /** Returns a copy, for a provider that must keep the request past the post call. */
  public Work copy() {
    Work copy = new Work();
    copy.reset(id, opcode, signalled);
    copy.region = region;
    copy.offset = offset;
    copy.length = length;
    copy.operand = operand;
    copy.swap = swap;
    copy.window = window;
    return copy.remote(remoteAddress, remoteKey).immediate(immediate);
  }

  void reset(long id, Opcode opcode, boolean signalled) {
    this.id = id;
    this.opcode = opcode;
    this.signalled = signalled;
    this.region = null;
    this.window = null;
    this.offset = 0;
    this.length = 0;
  }
}
