package io.reactorrdma.channel;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.endpoint.internal.Lease;
import io.reactorrdma.endpoint.internal.Link;
import io.reactorrdma.endpoint.internal.SharedGroup;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Region;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A stream's two regions. The peer may write to the window and to nothing else. The other holds a
 * control message for each receive, and then the {@link SendArea}; in shared mode it is the
 * group's.
 */
final class StreamMemory {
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
   * Allocates, off the loop, and then calls {@code next} on it. A failure ends the link. In shared
   * mode, {@code onTurn} is called whenever a wait for the pool is over.
   */
  static void allocate(Link link, int windowMemory, Runnable onTurn, Consumer<StreamMemory> next) {
    int half = windowMemory / 2;
    CompletableFuture<Lease> window = link.allocate(RegionSpec.of(half, Access.REMOTE_WRITE));
    SharedGroup group = link.sharedGroup();
    if (group != null) {
      link.then(
          window,
          first ->
              next.accept(
                  new StreamMemory(
                      first.region(), group.region(), new SendArea(group.pool(), onTurn))));
      return;
    }
    int areaOffset = receiveOffset(RECEIVES);
    CompletableFuture<Lease> own =
        link.allocate(RegionSpec.of(areaOffset + SendArea.RING + half, Access.LOCAL_WRITE));
    link.then(
        window,
        first ->
            link.then(
                own,
                second ->
                    next.accept(
                        new StreamMemory(
                            first.region(), second.region(), new SendArea(areaOffset, half)))));
  }

  static int receiveOffset(int slot) {
    return slot * ControlMessage.SIZE;
  }
}
