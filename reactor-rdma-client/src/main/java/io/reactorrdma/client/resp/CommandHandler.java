package io.reactorrdma.client.resp;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.internal.Text;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.OutboundBuffer;
import io.reactorrdma.resp.internal.OversizedReply;
import io.reactorrdma.resp.internal.ReplyDecoder;
import io.reactorrdma.resp.internal.RespEncoder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * The Netty handler of one connection: it sends its owner's calls, and pairs replies with them in
 * order. If that order is ever in doubt, it closes. Owned by the channel's event loop, except where
 * a method says otherwise.
 */
final class CommandHandler extends ChannelInboundHandlerAdapter {
  /** After this many timeouts with a command unanswered and nothing heard, the server is lost. */
  private static final int SILENT_TIMEOUTS = 3;

  private static final int MAX_CALLS_PER_FLUSH = 1024;

  /** Fewer calls than this are not worth a flush of their own in the middle of a read. */
  private static final int MIN_EARLY_CALLS = 32;

  private static final long LONGEST_SWEEP_NS = TimeUnit.MILLISECONDS.toNanos(250);

  /** What a handler works for. It is called on the event loop. */
  interface Owner {
    /** Returns a last step that counts as part of the handshake. */
    default Mono<?> finishHandshake(CommandHandler handler) {
      return Mono.empty();
    }

    /** Takes over a connection that is ready, or that has ended since. */
    void onOpen(CommandHandler handler);

    /** Takes a value that answers no command, or returns false. */
    boolean consume(RespValue value);

    /** As {@link #consume}, for a value past a limit, of which only the first elements remain. */
    boolean consumeOversized(RespValue head, RespProtocolException error);

    /** Reports the reply to the oldest call, before the caller has it. */
    void onReply(RespValue reply);

    /** Reports the end of the connection, before so many calls fail with it. */
    void onLost(CommandHandler lost, int unansweredCalls);

    /** Gives the next call to send, if the owner keeps a queue. */
    default @Nullable Call take(CommandHandler taker) {
      return null;
    }

    /** Lets an owner that keeps its own queues take in new work, whether or not it can be sent. */
    default void collect() {}

    /** Writes a command whose answer {@link #consume} will take, or returns false for none. */
    default boolean writeFrame(RespEncoder encoder) {
      return false;
    }

    /** Reports a call that was sent without coming from {@link #take}. */
    default void countOwnCall() {}

    /** Reports that the connection {@linkplain #retire takes no more calls}. */
    default void onRetired(CommandHandler handler) {}
  }

  private final Owner owner;
  private final Channel channel;
  private final Duration timeout;
  private final ReplyDecoder decoder = new ReplyDecoder(this::oldestWantsBuffer);
  private final ArrayDeque<Call> sent = new ArrayDeque<>();
  private final AtomicBoolean wakePending = new AtomicBoolean();
  private final Runnable onWake = this::onWake;

  @SuppressWarnings("NullAway.Init") // Set when added to the pipeline, before any other use.
  private OutboundBuffer outbound;

  @SuppressWarnings("NullAway.Init")
  private RespEncoder encoder;

  private @Nullable Throwable failure;
  private boolean ended;
  private boolean heard;
  private boolean reading;
  private boolean draining;
  private volatile boolean retiring;
  private volatile boolean closedOnPurpose;
  private Consumer<Boolean> onEnd = lost -> {};
  private boolean timesCalls;
  private boolean sweeping;

  /** Whether a subscriber made a call during this read, which the read will send. */
  private boolean wokenByRead;

  private long lastHeardNs = System.nanoTime();

  CommandHandler(Owner owner, Channel channel, Duration timeout) {
    this.timeout = timeout;
    this.owner = owner;
    this.channel = channel;
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    // Calls are taken only while the outbound buffer is empty, so it holds little more than one
    // command.
    outbound = new OutboundBuffer(context, change -> {});
    encoder = new RespEncoder(outbound);
    channel.config().setAutoRead(true);
    // Later, because a close can be reported from inside a flush.
    channel.closeFuture().addListener(closed -> onLoop(this::end));
  }

  /** Hands the connection to its owner. {@code onEnd} hears whether its end was a failure. */
  void start(Consumer<Boolean> onEnd) {
    this.onEnd = onEnd;
    if (ended) {
      onEnd.accept(true);
    }
    owner.onOpen(this);
  }

  /** Has calls fail after the client's timeout, and the connection end if the server is silent. */
  void timeCalls() {
    timesCalls = true;
  }

  /** Sends a command on this connection, ahead of the owner's calls. Any thread. */
  Mono<RespValue> call(String command, Object... arguments) {
    return Mono.create(
        sink -> {
          Call call = new Call(Call.words(command, arguments), null, timeout, sink);
          sink.onCancel(call);
          onLoop(() -> send(call));
        });
  }

  /** Sends a call now, ahead of the owner's queue. */
  void send(Call call) {
    if (!takesCalls()) {
      call.fail(new ConnectionLostException(failure));
      return;
    }
    owner.countOwnCall();
    sent.addLast(call);
    try {
      call.writeTo(encoder);
    } catch (Throwable error) {
      abort(error);
    }
    drain();
  }

  /** Closes without waiting for the peer, and fails the calls that are unanswered. */
  void reset(@Nullable Throwable cause) {
    closedOnPurpose = true;
    if (channel instanceof RdmaSocketChannel) {
      // An orderly close lingers, and meanwhile the server could still serve a blocked command.
      channel.config().setOption(ChannelOption.SO_LINGER, 0);
    }
    abort(cause);
  }

  /** Any thread. */
  Channel channel() {
    return channel;
  }

  /** Asks the loop to send the owner's calls. Any thread. */
  void wake() {
    if (channel.eventLoop().inEventLoop() && reading && !draining) {
      wokenByRead = true;
    } else if (!wakePending.get() && wakePending.compareAndSet(false, true)) {
      onLoop(onWake);
    }
  }

  /** Any thread. */
  void close() {
    closedOnPurpose = true;
    channel.close();
  }

  /**
   * Takes no more calls, and closes when those that were sent have been answered. Any thread. The
   * owner hears of it later.
   */
  void retire() {
    retiring = true;
    Loops.offer(
        channel.eventLoop(),
        () -> {
          owner.onRetired(this);
          closeIfRetired();
        });
  }

  private void closeIfRetired() {
    if (retiring && sent.isEmpty()) {
      close();
    }
  }

  /** Returns why the connection was closed from this side, if it was for a fault. */
  @Nullable Throwable failure() {
    return failure;
  }

  boolean takesCalls() {
    return !ended && !retiring && channel.isActive();
  }

  /** One timer serves all calls: they share a timeout, so the oldest is always due first. */
  private void sweepLater() {
    if (timesCalls && !sweeping && !sent.isEmpty()) {
      sweeping = true;
      long delayNs = Math.min(LONGEST_SWEEP_NS, timeout.toNanos() / 8);
      channel.eventLoop().schedule(this::sweep, delayNs, TimeUnit.NANOSECONDS);
    }
  }

  /** Fails the calls that have waited too long, leaving them in line. */
  private void sweep() {
    long nowNs = System.nanoTime();
    lastHeardNs = heard ? nowNs : lastHeardNs;
    heard = false;
    for (Call call : sent) {
      if (!call.isOlderThan(timeout, nowNs)) {
        break;
      }
      call.timeOut(timeout, "it was sent, and may have run");
    }
    Duration silence = timeout.multipliedBy(SILENT_TIMEOUTS);
    if (!sent.isEmpty()
        && sent.getFirst().isOlderThan(silence, nowNs)
        && nowNs - lastHeardNs >= silence.toNanos()) {
      abort(new TimeoutException("the server sent nothing for " + silence.toMillis() + " ms"));
    }
    sweeping = false;
    sweepLater();
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (!(message instanceof ByteBuf bytes)) {
      context.fireChannelRead(message);
      return;
    }
    heard = true;
    reading = true;
    // Half-way, so that the server works on one half of a pipeline while we work on the other.
    int half = Math.max(MIN_EARLY_CALLS, sent.size() / 2);
    int received = 0;
    try {
      while (failure == null && !ended && receiveNext(bytes)) {
        if (++received == half) {
          drainIfWoken();
        }
      }
    } catch (Throwable error) {
      abort(error);
    } finally {
      reading = false;
      bytes.release();
    }
    drainIfWoken();
    closeIfRetired();
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    if (channel.isWritable()) {
      wake();
    }
    context.fireChannelWritabilityChanged();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
    abort(error);
  }

  private boolean oldestWantsBuffer() {
    return !sent.isEmpty() && sent.getFirst().wantsBuffer();
  }

  /** Returns false once the bytes are used up. */
  private boolean receiveNext(ByteBuf bytes) {
    RespValue value;
    try {
      value = decoder.decode(bytes);
    } catch (OversizedReply oversized) {
      RespProtocolException error =
          new RespProtocolException(String.valueOf(oversized.getMessage()));
      if (!owner.consumeOversized(oversized.head(), error)) {
        answerOldest(RespValue.error("ERR " + oversized.getMessage())).fail(error);
      }
      return true;
    }
    if (value != null && !owner.consume(value)) {
      answerOldest(value).complete(value);
    }
    return value != null;
  }

  private Call answerOldest(RespValue value) {
    Call call = sent.pollFirst();
    if (call == null) {
      throw new RespProtocolException(
          value.isError()
              ? "the server said, unasked: " + Text.printable(value.asString())
              : "the server sent a reply that no command asked for");
    }
    owner.onReply(value);
    return call;
  }

  private void onWake() {
    wakePending.set(false);
    drain();
  }

  private void drainIfWoken() {
    if (wokenByRead) {
      wokenByRead = false;
      drain();
    }
  }

  private void drain() {
    draining = true;
    try {
      int taken = 0;
      owner.collect();
      while (taken < MAX_CALLS_PER_FLUSH && hasRoom() && writeNext()) {
        taken++;
      }
      boolean cutShort = taken == MAX_CALLS_PER_FLUSH || !hasRoom();
      encoder.finish();
      outbound.flush();
      if (cutShort && hasRoom()) {
        wake();
      }
      sweepLater();
    } catch (Throwable error) {
      abort(error);
    } finally {
      draining = false;
    }
  }

  private boolean writeNext() {
    Call call = owner.take(this);
    if (call == null) {
      return owner.writeFrame(encoder);
    }
    sent.addLast(call);
    call.writeTo(encoder);
    return true;
  }

  private boolean hasRoom() {
    return failure == null
        && !retiring
        && channel.isActive()
        && channel.isWritable()
        && outbound.backlogBytes() == 0;
  }

  private void abort(@Nullable Throwable error) {
    failure = failure == null ? error : failure;
    channel.close();
    // A close may first wait to drain, and the callers need not wait with it.
    onLoop(this::end);
  }

  private void end() {
    if (ended) {
      return;
    }
    ended = true;
    outbound.clear();
    decoder.release();
    onEnd.accept(!closedOnPurpose);
    owner.onLost(this, sent.size());
    ConnectionLostException lost = new ConnectionLostException(failure);
    while (!sent.isEmpty()) {
      sent.removeFirst().fail(lost);
    }
  }

  private void onLoop(Runnable task) {
    try {
      channel.eventLoop().execute(task);
    } catch (RejectedExecutionException e) {
      owner.onLost(this, 0);
    }
  }
}
