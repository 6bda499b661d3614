package io.reactorrdma.server.resp;

import io.netty.channel.ChannelHandlerContext;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.OutboundBuffer;
import io.reactorrdma.resp.internal.RespEncoder;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;

/**
 * All that goes to one client: replies, pushes, and the limits on both. Owned by the connection's
 * event loop, except where a method says otherwise.
 */
final class Output {
  final Set<PushStream> streams = ConcurrentHashMap.newKeySet(1);

  private final RespConnection connection;
  private final ChannelHandlerContext context;
  private final Limits limits;
  private final PushQueue pushes;
  private final OutboundBuffer outbound;
  private final RespEncoder encoder;

  /** The outbound buffer's size, for other threads. */
  private volatile long backlogBytes;

  private @Nullable Future<?> stallCheck;

  Output(RespConnection connection, ChannelHandlerContext context, Limits limits) {
    this.connection = connection;
    this.context = context;
    this.limits = limits;
    this.pushes = new PushQueue(connection.account);
    this.outbound = new OutboundBuffer(context, this::onBacklogChange);
    this.encoder = new RespEncoder(outbound);
  }

  /** Queues a push whose sender can be made to wait. Any thread. */
  void post(RespValue value, Context sender) {
    pushes.add(value, sender);
  }

  /** Queues a push whose sender cannot wait, so too much unread output is fatal. Any thread. */
  boolean offer(RespValue value) {
    if (waitingBytes() > limits.maxOutputBytes()) {
      connection.drop(
          "it reads pushes too slowly, and is over maxOutputBytes, " + limits.maxOutputBytes());
    }
    post(value, Context.empty());
    connection.wake();
    return !connection.account.isClosed();
  }

  @SuppressWarnings("ReferenceEquality") // NO_REPLY is a marker; an equal push is a real one.
  void reply(RespValue value) {
    writePushes();
    if (value != Request.NO_REPLY) {
      encoder.write(value, connection.session.version());
    }
  }

  /** Writes the pushes that are queued now. A busy sender cannot keep the loop here. */
  void writePushes() {
    if (pushes.bytes() > 0) {
      connection.buffers.releaseCopied();
    }
    for (long left = pushes.bytes(); left > 0; left -= PushQueue.VALUE_OVERHEAD) {
      RespValue push = pushes.poll();
      if (push == null) {
        return;
      }
      encoder.write(push, connection.session.version());
    }
  }

  /** Returns the bytes that the channel has not yet taken. Any thread. */
  long waitingBytes() {
    return backlogBytes + pushes.bytes();
  }

  boolean isFull() {
    return outbound.backlogBytes() >= limits.maxOutputBytes();
  }

  boolean isEmpty() {
    return outbound.backlogBytes() == 0;
  }

  /** Ends a turn of writing. */
  void finish() {
    encoder.finish();
  }

  void flush() {
    outbound.flush();
  }

  void replenishStreams() {
    if (!streams.isEmpty() && isEmpty()) {
      // A copy, because a stream that completes may be subscribed to again at once.
      List.copyOf(streams).forEach(PushStream::replenish);
    }
  }

  /**
   * Drops the client if it reads nothing for a while, when nothing else can happen till it does.
   */
  void watchForStall() {
    if (stallCheck != null || !connection.waitsForPeer()) {
      return;
    }
    long writtenBefore = outbound.writtenBytes();
    Runnable check =
        () -> {
          stallCheck = null;
          if (connection.waitsForPeer() && outbound.writtenBytes() == writtenBefore) {
            connection.drop(
                "it has read nothing for "
                    + limits.stallTimeout().toMillis()
                    + " ms with "
                    + outbound.backlogBytes()
                    + " bytes of replies waiting; it must read replies as it sends");
          } else {
            watchForStall();
          }
        };
    stallCheck =
        context.executor().schedule(check, limits.stallTimeout().toNanos(), TimeUnit.NANOSECONDS);
  }

  void release() {
    if (stallCheck != null) {
      stallCheck.cancel(false);
    }
    List.copyOf(streams).forEach(stream -> connection.runGuarded(stream::onClientLeft));
    pushes.clear();
    outbound.clear();
  }

  private void onBacklogChange(long change) {
    backlogBytes = outbound.backlogBytes();
    connection.account.add(change);
    if (change > 0 && connection.account.isClosed()) {
      // One reply can be far larger than the heap, so stop in the middle of it.
      throw new CancellationException("The client was dropped");
    }
  }
}
