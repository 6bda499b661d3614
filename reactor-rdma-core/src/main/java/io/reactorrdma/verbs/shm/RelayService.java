package io.reactorrdma.verbs.shm;

import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Segments;
import io.reactorrdma.verbs.internal.Work;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers the requests of the peer's {@link Relay}, with a device's checks. Owned by the I/O loop.
 */
final class RelayService {
  /** As the key of a posted receive: its buffers are for this service to fill. */
  static final int RELAYED_KEY = 0;

  private static final Logger log = LoggerFactory.getLogger(RelayService.class);

  private final RelayedRegions regions;
  private final int domain;

  /** By slot. */
  private final IntObjectMap<Work> receives = new IntObjectHashMap<>(1);

  RelayService(RelayedRegions regions, int domain) {
    this.regions = regions;
    this.domain = domain;
  }

  /** Returns whether a receive's place cannot be told to the peer as one range of a region file. */
  static boolean isNeededFor(Work receive) {
    return receive.pieces != null
        || (receive.region instanceof ShmRegion region && region.file().isElsewhere());
  }

  void posted(int slot, Work receive) {
    receives.put(slot, receive.copy());
  }

  void completed(int slot) {
    if (!receives.isEmpty()) {
      receives.remove(slot);
    }
  }

  static ByteBuffer refusal() {
    return ByteBuffer.allocate(1);
  }

  /** Returns the body of the reply. */
  ByteBuffer answer(ByteBuffer request) {
    try {
      Opcode opcode = Relay.OPCODES.get(request.get());
      int key = request.getInt();
      long offset = request.getLong();
      int length = Objects.checkIndex(request.getInt(), Relay.PART_BYTES + 1);
      ByteBuffer reply =
          opcode == Opcode.SEND
              ? fill(receives.get(key), offset, length, request)
              : regions.use(key, region -> access(opcode, region, offset, length, request));
      return reply == null ? refusal() : reply.put(0, (byte) 1);
    } catch (RuntimeException e) {
      log.warn("Cannot copy to or from registered memory for a peer", e);
      return refusal();
    }
  }

  private @Nullable ByteBuffer fill(
      @Nullable Work receive, long offset, int length, ByteBuffer request) {
    if (receive == null || !LocalBytes.allow(receive, domain, RegionFile.LOCAL_WRITE)) {
      return null;
    }
    Objects.checkFromIndexSize(offset, length, receive.length);
    LocalBytes.scatter(receive, (int) offset, length, Segments.of(request), Relay.REQUEST_HEADER);
    return ByteBuffer.allocate(1);
  }

  private @Nullable ByteBuffer access(
      Opcode opcode, RegionFile region, long offset, int length, ByteBuffer request) {
    if (!region.allows(domain, RemoteAccess.right(opcode), offset, length)) {
      return null;
    }
    ByteBuffer reply = ByteBuffer.allocate(1 + (opcode.fetches() ? length : 0));
    if (opcode == Opcode.READ) {
      Segments.of(reply).put(1, region.bytes(), offset, length);
    } else if (opcode == Opcode.WRITE) {
      region.bytes().put(offset, Segments.of(request), Relay.REQUEST_HEADER, length);
    } else {
      long previous =
          RemoteAccess.onWord(opcode, region.bytes(), offset, request.getLong(), request.getLong());
      if (opcode.fetches()) {
        reply.putLong(1, previous);
      }
    }
    return reply;
  }
}
