package io.reactorrdma.channel.internal.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.budget.Lease;
import io.reactorrdma.connection.internal.queue.SharedGroup;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Region;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A stream's two regions, as {@link StreamLayout} lays them out. The peer may reach that of the
 * receive ring, and no other. With a shared receive queue the second is the group's.
 */
public final class StreamMemory {
  private static final Logger log = LoggerFactory.getLogger(StreamMemory.class);

  /** Names of devices. */
  private static final Set<String> WARNED_OF = ConcurrentHashMap.newKeySet();

  public final Lease ringLease;
  public final ByteBuf ring;
  public final SendArea sendArea;
  final StreamLayout layout;
  final Region ringRegion;
  final Region ownRegion;
  final ByteBuf own;

  private StreamMemory(StreamLayout layout, Lease ringLease, Region ownRegion, SendArea sendArea) {
    this.layout = layout;
    this.ringLease = ringLease;
    this.ringRegion = ringLease.region();
    this.ownRegion = ownRegion;
    this.ring = Unpooled.wrappedBuffer(ringRegion.memory());
    this.own = Unpooled.wrappedBuffer(ownRegion.memory());
    this.sendArea = sendArea;
  }

  /** Gives all of the receive ring its pages, and returns false if there is no room for them. */
  boolean claimWholeRing(RcConnection connection) {
    boolean claimed = ringRegion.claimFrom(layout.firstPartBytes);
    if (!claimed) {
      log.warn(
          "Shared memory is full, so the connection with {} keeps a window of {} bytes, which is slower. Free space there (Docker: --shm-size)",
          connection.remoteAddress(),
          layout.firstPartBytes);
    }
    return claimed;
  }

  /**
   * Allocates, off the loop, and then calls {@code next} on it. A failure ends the connection.
   * {@code onTurn} is called whenever a wait for shared staging memory is over.
   */
  public static void allocate(
      RcConnection connection,
      RdmaSettings settings,
      Runnable onTurn,
      Consumer<StreamMemory> next) {
    Capabilities device = connection.capabilities();
    StreamLayout layout = new StreamLayout(settings, device, connection.receives());
    CompletableFuture<Lease> ring =
        connection.registrar().allocateInSteps(layout.ringSpec(), layout.firstPartBytes);
    SharedGroup group = connection.sharedGroup();
    if (group != null) {
      connection.then(
          ring,
          first ->
              next.accept(
                  new StreamMemory(
                      layout, first, group.region(), new SendArea(group.pool(), onTurn))));
      return;
    }
    if (settings.sharedPool() != 0 && WARNED_OF.add(device.device())) {
      log.warn(
          "The device {} cannot share receives among connections, so despite sharedPool each has its own, and its own staging memory",
          device.device());
    }
    CompletableFuture<Lease> own =
        connection.registrar().allocateInSteps(layout.ownSpec(), layout.ownBytesInUse());
    SendArea area = new SendArea(layout.areaOffset(), layout.ringBytes);
    connection.then(
        ring,
        first ->
            connection.then(
                own,
                second -> next.accept(new StreamMemory(layout, first, second.region(), area))));
  }
}
