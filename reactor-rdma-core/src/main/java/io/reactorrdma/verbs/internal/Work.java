package io.reactorrdma.verbs.internal;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One request for a send or receive queue. Mutable and reused, so that posting makes no garbage.
 */
public final class Work {
  public long id;
  public Opcode opcode = Opcode.SEND;
  public boolean signalled;

  /**
   * Whether it starts, and its local bytes are read, only when all earlier reads and atomic
   * operations have finished. Any request but a read needs this until their completions are polled.
   */
  public boolean fenced;

  public @Nullable Region region;
  public long offset;
  public int length;

  /** If set, the local bytes are these and not the region's, and the length is their sum. */
  public @Nullable List<Piece> pieces;

  public long remoteAddress;
  public int remoteKey;
  public int immediate;

  /** What an atomic operation adds or compares with. */
  public long operand;

  public long swap;

  /** The window to bind to the local bytes. */
  public @Nullable Window window;

  /** Names the local bytes. Without this the request has none. */
  public Work local(Region region, long offset, int length) {
    this.region = region;
    this.offset = offset;
    this.length = length;
    return this;
  }

  /** Names local bytes that lie in several places. The list must not change afterwards. */
  public Work local(List<Piece> pieces) {
    this.pieces = pieces;
    for (int i = 0; i < pieces.size(); i++) {
      length += pieces.get(i).length();
    }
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
    copy.fenced = fenced;
    copy.region = region;
    copy.pieces = pieces;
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
    this.fenced = false;
    this.region = null;
    this.pieces = null;
    this.window = null;
    this.offset = 0;
    this.length = 0;
  }
}
