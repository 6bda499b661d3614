package io.reactorrdma.verbs.shm.internal.relay;

import static io.reactorrdma.verbs.shm.internal.socket.PeerSocket.FRAME_DATA;
import static io.reactorrdma.verbs.shm.internal.socket.PeerSocket.FRAME_FIELDS;

import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Segments;
import io.reactorrdma.verbs.internal.Work;
import io.reactorrdma.verbs.shm.internal.memory.LocalBytes;
import io.reactorrdma.verbs.shm.internal.memory.RegionFile;
import io.reactorrdma.verbs.shm.internal.memory.RemoteAccess;
import io.reactorrdma.verbs.shm.internal.memory.ShmRegion;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers the requests of the peer's {@link Relay}, with a device's checks. Owned by the I/O loop.
 */
public final class RelayService {
  /** As the key of a posted receive: its buffers are for this service to fill. */
  public static final int RELAYED_KEY = 0;

  private static final Logger log = LoggerFactory.getLogger(RelayService.class);

  private final Map<Integer, ShmRegion> regions;
  private final int domain;

  /** By slot. */
  private final IntObjectMap<Work> receives = new IntObjectHashMap<>(1);

  public RelayService(Map<Integer, ShmRegion> regions, int domain) {
    this.regions = regions;
    this.domain = domain;
  }

  /** Returns whether a receive's place cannot be told to the peer as one range of a region file. */
  public static boolean isNeededFor(Work receive) {
    return receive.pieces != null
        || (receive.region instanceof ShmRegion region && region.file.isElsewhere());
  }

  public void posted(int slot, Work receive) {
    receives.put(slot, receive.copy());
  }

  public void completed(int slot) {
    if (!receives.isEmpty()) {
      receives.remove(slot);
    }
  }

  public static ByteBuffer refusal() {
    return ByteBuffer.allocate(1);
  }

  /** Returns the body of the reply. */
  public ByteBuffer answer(ByteBuffer request) {
    try {
      Opcode opcode = Relay.OPCODES.get(request.get());
      int key = request.getInt();
      long offset = request.getLong();
      int length = Objects.checkIndex(request.getInt(), FRAME_DATA + 1);
      ShmRegion region = regions.get(key);
      ByteBuffer reply = null;
      if (opcode == Opcode.SEND) {
        reply = fill(receives.get(key), offset, length, request);
      } else if (region != null) {
        reply = region.useInRelay(file -> access(opcode, file, offset, length, request));
      }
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
    LocalBytes.scatter(receive, (int) offset, length, Segments.of(request), FRAME_FIELDS);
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
      region.bytes().put(offset, Segments.of(request), FRAME_FIELDS, length);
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
