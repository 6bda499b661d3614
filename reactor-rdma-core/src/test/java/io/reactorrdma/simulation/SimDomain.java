package io.reactorrdma.simulation;

import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.Segments;
import io.reactorrdma.verbs.internal.SharedReceiveQueue;
import io.reactorrdma.verbs.internal.Window;
import io.reactorrdma.verbs.internal.Work;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Set;

/** A simulated protection domain, and what is made in one. */
final class SimDomain extends Handle implements ProtectionDomain {
  int members;

  SimDomain(SimProvider provider) {
    super(provider, ResourceTracker.Kind.DOMAIN);
  }

  @Override
  public Region allocate(RegionSpec spec) throws IOException {
    useOn(provider.control());
    provider.setUpStep("allocate");
    return new Memory(
        this, Segments.of(ByteBuffer.allocateDirect((int) spec.size())), spec.access(), true);
  }

  @Override
  public Region register(Segments memory, Set<Access> access) throws IOException {
    useOn(provider.control());
    provider.setUpStep("register");
    return new Memory(this, memory, access, false);
  }

  @Override
  public Region map(Path file, long size, Set<Access> access) {
    throw new UnsupportedOperationException("channels map no files");
  }

  @Override
  public Window allocateWindow(Region region, long offset, int length, Set<Access> access) {
    throw new UnsupportedOperationException("channels use no memory windows");
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(int depth) throws IOException {
    provider.setUpStep("createSharedReceiveQueue");
    return new Receives(provider, depth);
  }

  @Override
  public void close() {
    world.check(members == 0, "a domain was freed before what it holds");
    free();
  }

  /** A region. */
  static final class Memory extends Handle implements Region {
    final SimDomain domain;
    final ByteBuffer bytes;
    private final Segments segments;
    private final boolean freesBytes;
    final boolean remotelyWritable;

    Memory(SimDomain domain, Segments memory, Set<Access> access, boolean freesBytes) {
      super(domain.provider, ResourceTracker.Kind.REGION);
      this.domain = domain;
      this.segments = memory;
      this.bytes = memory.segment(0);
      this.freesBytes = freesBytes;
      this.remotelyWritable = access.contains(Access.REMOTE_WRITE);
      domain.members++;
      provider.regions.put(remoteKey(), this);
    }

    @Override
    public Segments bytes() {
      return segments;
    }

    @Override
    public Runnable deregister() {
      free();
      domain.members--;
      return this::wipe;
    }

    @Override
    public long address() {
      return (long) remoteKey() << 32;
    }

    @Override
    public int remoteKey() {
      return hashCode();
    }

    @Override
    public void close() {
      Region.super.close();
    }

    /** No stream holds a zero, so a read of freed memory shows. */
    private void wipe() {
      if (freesBytes) {
        bytes.put(0, new byte[bytes.capacity()]);
      }
    }
  }

  /** A shared receive queue. */
  static final class Receives extends Handle implements SharedReceiveQueue {
    final Queue<Work> posted = new ArrayDeque<>();
    private final int depth;

    Receives(SimProvider provider, int depth) {
      super(provider, ResourceTracker.Kind.SHARED_RECEIVE_QUEUE);
      this.depth = depth;
    }

    @Override
    public void post(WorkBatch batch) {
      world.check(!closed, "a freed handle was used");
      for (int i = 0, count = batch.take(); i < count; i++) {
        posted.add(batch.get(i).copy());
      }
      world.check(posted.size() <= depth, "the shared receive queue overflowed");
    }

    @Override
    public void close() {
      free();
    }
  }
}
