package io.reactorrdma.channel;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.endpoint.internal.Lease;
import io.reactorrdma.endpoint.internal.Link;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.internal.Region;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A stream's two regions. The peer may write to the window and to nothing else.
 *
 * <pre>
 * own:  | grant | feature answer | a control message for each receive | staging ring |
 * </pre>
 */
final class StreamMemory {
  /** Valkey's peers count on 1,024 posted receives; the rest lets us repost in batches. */
  static final int REPOST_BATCH = 64;

  static final int RECEIVES = 1024 + REPOST_BATCH;

  static final int GRANT = 0;
  static final int FEATURES = ControlMessage.SIZE;
  static final int STAGING = receiveOffset(RECEIVES);

  final Region windowRegion;
  final Region ownRegion;
  final ByteBuf window;
  final ByteBuf own;

  private StreamMemory(Region windowRegion, Region ownRegion) {
    this.windowRegion = windowRegion;
    this.ownRegion = ownRegion;
    this.window = Unpooled.wrappedBuffer(windowRegion.memory());
    this.own = Unpooled.wrappedBuffer(ownRegion.memory());
    ControlMessage.putRegistration(
        own, GRANT, windowRegion.address(), window.capacity(), windowRegion.remoteKey());
  }

  /** Allocates, off the loop, and then calls {@code next} on it. A failure ends the link. */
  static void allocate(Link link, int windowMemory, Consumer<StreamMemory> next) {
    int half = windowMemory / 2;
    CompletableFuture<Lease> window = link.allocate(half, Set.of(Access.REMOTE_WRITE));
    CompletableFuture<Lease> own = link.allocate(STAGING + half, Set.of(Access.LOCAL_WRITE));
    link.then(
        window,
        first ->
            link.then(
                own, second -> next.accept(new StreamMemory(first.region(), second.region()))));
  }

  static int receiveOffset(int slot) {
    return (2 + slot) * ControlMessage.SIZE;
  }
}
