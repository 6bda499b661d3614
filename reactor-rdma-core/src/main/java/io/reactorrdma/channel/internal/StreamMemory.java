package io.reactorrdma.channel.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.endpoint.internal.connection.RcConnection;
import io.reactorrdma.endpoint.internal.memory.Lease;
import io.reactorrdma.endpoint.internal.queue.SharedGroup;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Pages;
import io.reactorrdma.verbs.internal.Region;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A stream's two regions. The peer may write to the window and to nothing else. The other holds a
 * control message for each receive, and then the {@link SendArea}; in shared mode it is the
 * group's.
 */
public final class StreamMemory {
  /** Valkey's peers count on 1,024 posted receives; the rest lets us repost in batches. */
  static final int REPOST_BATCH = 64;

  static final int RECEIVES = 1024 + REPOST_BATCH;

  final Region windowRegion;
  final Region ownRegion;
  final ByteBuf window;
  final ByteBuf own;
  final SendArea sendArea;

  private StreamMemory(Region windowRegion, Region ownRegion, SendArea sendArea) {
    this.windowRegion = windowRegion;
    this.ownRegion = ownRegion;
    this.window = Unpooled.wrappedBuffer(windowRegion.memory());
    this.own = Unpooled.wrappedBuffer(ownRegion.memory());
    this.sendArea = sendArea;
  }

  /**
   * Allocates, off the loop, and then calls {@code next} on it. A failure ends the connection. In
   * shared mode, {@code onTurn} is called whenever a wait for the pool is over.
   */
  static void allocate(
      RcConnection connection, int windowMemory, Runnable onTurn, Consumer<StreamMemory> next) {
    int half = windowMemory / 2;
    CompletableFuture<Lease> window = connection.allocate(windowSpec(half));
    SharedGroup group = connection.sharedGroup();
    if (group != null) {
      connection.then(
          window,
          first ->
              next.accept(
                  new StreamMemory(
                      first.region(), group.region(), new SendArea(group.pool(), onTurn))));
      return;
    }
    int areaOffset = receiveOffset(RECEIVES);
    CompletableFuture<Lease> own = connection.allocate(ownSpec(half));
    connection.then(
        window,
        first ->
            connection.then(
                own,
                second ->
                    next.accept(
                        new StreamMemory(
                            first.region(), second.region(), new SendArea(areaOffset, half)))));
  }

  private static RegionSpec windowSpec(int half) {
    return RegionSpec.of(half, Access.REMOTE_WRITE);
  }

  private static RegionSpec ownSpec(int half) {
    return RegionSpec.of(receiveOffset(RECEIVES) + SendArea.RING + half, Access.LOCAL_WRITE);
  }

  /**
   * Returns what one more channel pins on this host. A shared pool is not counted. It may block.
   */
  public static long pinnedBytes(RdmaSettings settings) {
    return pinnedBytes(settings, Pages.HOST);
  }

  static long pinnedBytes(RdmaSettings settings, Pages pages) {
    int half = settings.windowMemory() / 2;
    return pages.pinned(windowSpec(half))
        + (settings.sharedPool() == 0 ? pages.pinned(ownSpec(half)) : 0);
  }

  static int receiveOffset(int slot) {
    return slot * ControlMessage.SIZE;
  }
}
