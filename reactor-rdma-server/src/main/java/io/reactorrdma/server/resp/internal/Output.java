package io.reactorrdma.server.resp.internal;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.util.ReferenceCountUtil;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.OutboundBuffer;
import io.reactorrdma.resp.internal.RespEncoder;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * All that goes to one client: replies, pushes, and the limits on both. Owned by the connection's
 * event loop, except where a method says otherwise.
 */
public final class Output {
  /** About the heap that a value costs beyond its bytes. */
  private static final int VALUE_OVERHEAD = 40;

  private record Push(RespValue value, long size, Context sender, @Nullable ByteBuf viewed) {}

  final Set<PushStream> streams = ConcurrentHashMap.newKeySet(1);

  private final ClientChannel connection;
  private final Limits limits;
  private final Queue<Push> pushes = new ConcurrentLinkedQueue<>();
  private final AtomicLong pushBytes = new AtomicLong();
  private final OutboundBuffer outbound;
  private final RespEncoder encoder;

  /** The outbound buffer's size, for other threads. */
  private volatile long backlogBytes;

  private @Nullable Future<?> stallCheck;

  Output(ClientChannel connection, ChannelHandlerContext context) {
    this.connection = connection;
    this.limits = connection.clients.limits;
    this.outbound = new OutboundBuffer(context, this::onBacklogChange);
    this.encoder = new RespEncoder(outbound);
  }

  /**
   * Queues a push whose sender can be made to wait, and returns about its size. If the client never
   * gets it, the discard hook in {@code sender} does. Any thread.
   */
  public long post(RespValue value, Context sender) {
    if (connection.account.isClosed()) {
      Operators.onDiscard(value, sender);
      return VALUE_OVERHEAD;
    }
    return post(new Push(value, sizeOf(value), sender, null));
  }

  /** Queues a push whose one large string is a view of a buffer, which this takes over. */
  public long postView(RespValue value, ByteBuf viewed) {
    return post(
        new Push(value, VALUE_OVERHEAD + (long) viewed.readableBytes(), Context.empty(), viewed));
  }

  private long post(Push push) {
    long size = push.size;
    pushBytes.addAndGet(size);
    pushes.add(push);
    connection.account.add(size);
    if (connection.account.isClosed()) {
      // The loop may have cleared the queue just before this push came.
      discardPushes();
    }
    return size;
  }

  /** Queues a push whose sender cannot wait, so too much unread output is fatal. Any thread. */
  public boolean offer(RespValue value) {
    if (waitingBytes() > limits.maxOutputBytes()) {
      connection.drop(
          "it reads pushes too slowly, and is over maxOutputBytes, " + limits.maxOutputBytes());
    }
    post(value, Context.empty());
    connection.wake();
    return !connection.account.isClosed();
  }

  public void write(RespValue value) {
    encoder.write(value, connection.version);
  }

  public boolean hasPushes() {
    return pushBytes.get() > 0;
  }

  /** Writes the pushes that are queued now. A busy sender cannot keep the loop here. */
  public void writePushes() {
    Push push;
    for (long left = pushBytes.get();
        left > 0 && (push = pushes.poll()) != null;
        left -= VALUE_OVERHEAD) {
      pushBytes.addAndGet(-push.size);
      connection.account.add(-push.size);
      try {
        write(push.value);
      } finally {
        ReferenceCountUtil.release(push.viewed);
      }
    }
  }

  /** Returns the bytes that the channel has not yet taken. Any thread. */
  public long waitingBytes() {
    return backlogBytes + pushBytes.get();
  }

  public boolean isFull() {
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
      forEachStream(PushStream::replenish);
    }
  }

  /** Acts on a copy of the set, since a stream that ends may be subscribed to again at once. */
  public void forEachStream(Consumer<PushStream> action) {
    List.copyOf(streams).forEach(action);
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
        connection
            .channel
            .eventLoop()
            .schedule(check, limits.stallTimeout().toNanos(), TimeUnit.NANOSECONDS);
  }

  void release() {
    if (stallCheck != null) {
      stallCheck.cancel(false);
    }
    forEachStream(stream -> connection.runGuarded(stream::onClientLeft));
    discardPushes();
    outbound.clear();
  }

  private void discardPushes() {
    for (Push push; (push = pushes.poll()) != null; ) {
      ReferenceCountUtil.release(push.viewed);
      Operators.onDiscard(push.value, push.sender);
    }
  }

  /** Also copies the bytes of each view, so that a queued value needs no buffer. */
  private static long sizeOf(RespValue value) {
    long size = VALUE_OVERHEAD;
    if (value instanceof RespValue.Attributed attributed) {
      size += sizeOf(attributed.attributes()) + sizeOf(attributed.value());
    } else if (value instanceof RespValue.Push
        || value instanceof RespValue.Array
        || value instanceof RespValue.SetValue
        || value instanceof RespValue.MapValue) {
      for (RespValue element : value.asList()) {
        size += sizeOf(element);
      }
    } else if (!(value instanceof RespValue.Int || value instanceof RespValue.Null)) {
      size += value.asBytes().length;
    }
    return size;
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
