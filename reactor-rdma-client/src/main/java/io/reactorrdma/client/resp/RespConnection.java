package io.reactorrdma.client.resp;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.client.resp.internal.Call;
import io.reactorrdma.client.resp.internal.Commands;
import io.reactorrdma.client.resp.internal.Settings;
import io.reactorrdma.client.resp.internal.Sweeper;
import io.reactorrdma.internal.Text;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.OutboundBuffer;
import io.reactorrdma.resp.internal.OversizedReply;
import io.reactorrdma.resp.internal.ReplyDecoder;
import io.reactorrdma.resp.internal.RespEncoder;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/**
 * One connection of a client, as its Netty handler. It writes calls, many to a flush, and pairs
 * replies with them in order. If that order is ever in doubt, it closes. A subclass says where its
 * work comes from, and what to do with values that answer no command. Owned by the channel's event
 * loop, except where a method says otherwise.
 */
abstract class RespConnection extends ChannelInboundHandlerAdapter implements Disposable {
  /** After this many timeouts with a command unanswered and nothing heard, the server is lost. */
  static final int SILENT_TIMEOUTS = 3;

  private static final int MAX_CALLS_PER_FLUSH = 1024;

  /** Fewer calls than this are not worth a flush of their own in the middle of a read. */
  private static final int MIN_EARLY_CALLS = 32;

  final Settings settings;
  final Channel channel;

  /** The commands that await their replies, oldest first. */
  final ArrayDeque<Call> sent = new ArrayDeque<>();

  final Sweeper sweeper;

  @SuppressWarnings("NullAway.Init") // Set when added to the pipeline, before any other use.
  RespEncoder encoder;

  @SuppressWarnings("NullAway.Init")
  private OutboundBuffer outbound;

  final ReplyDecoder decoder = new ReplyDecoder(this::oldestWantsBuffer);
  private final AtomicBoolean ended = new AtomicBoolean();
  private final AtomicBoolean wakePending = new AtomicBoolean();
  private final Runnable onWake = this::onWake;

  /** Null until the handshake is over. */
  private @Nullable Consumer<Boolean> onEnd;

  private @Nullable Throwable failure;
  private boolean reading;
  private boolean draining;
  private volatile boolean retired;
  private volatile boolean closedOnPurpose;

  /** Whether a subscriber made a call during this read, which the read will send. */
  private boolean wokenByRead;

  RespConnection(Settings settings, Channel channel) {
    this.settings = settings;
    this.channel = channel;
    this.sweeper = new Sweeper(channel.eventLoop(), settings.timeout(), this::sweep);
  }

  /** Returns a last step that counts as part of the handshake. */
  Mono<?> finishHandshake() {
    return Mono.empty();
  }

  /** Puts to use a connection that is ready, or that has ended since. */
  abstract void onOpen();

  /**
   * Takes a value that answers no command, or returns false.
   *
   * @param tooLarge the error if the value was past a limit, and only its first elements remain
   */
  abstract boolean consume(RespValue value, @Nullable RespProtocolException tooLarge);

  /** Reports the reply to a command that is not the handshake's, before the caller has it. */
  void onReply(Call call, RespValue reply) {}

  /** Takes in new work, whether or not it can be sent. */
  void collect() {}

  /** Writes the next piece of waiting work, or returns false if there is none. */
  boolean writeNext() {
    return false;
  }

  /** Reports that the connection {@linkplain #retire takes no more calls}. */
  abstract void onRetired();

  /** Reports the end of the connection, before the unanswered commands fail with {@code error}. */
  void onLost(ConnectionLostException error) {
    onRetired();
  }

  int unanswered() {
    return sent.size();
  }

  /** Fails the commands that have waited too long, leaving them in line. */
  void sweep(long nowNs) {
    // They share a timeout, so the oldest is always due first.
    for (Call call : sent) {
      if (call.leftNs(nowNs) > 0) {
        break;
      }
      call.timeOutSent();
    }
    if (sweeper.silentNs() >= SILENT_TIMEOUTS * settings.timeout().toNanos()) {
      abort(sweeper.silenceError());
    } else if (!sent.isEmpty()) {
      sweeper.keepSweeping();
    }
  }

  @Override
  public final void handlerAdded(ChannelHandlerContext context) {
    // Calls are taken only while the outbound buffer is empty, so it holds little more than one
    // command.
    outbound = new OutboundBuffer(context, change -> {});
    encoder = new RespEncoder(outbound);
    channel.config().setAutoRead(true);
    // Later, because a close can be reported from inside a flush.
    channel.closeFuture().addListener(closed -> later(this::end));
  }

  /** Ends the handshake. {@code onEnd} hears whether the connection's end was a failure. */
  final void start(Consumer<Boolean> onEnd) {
    this.onEnd = onEnd;
    if (ended.get()) {
      onEnd.accept(true);
    } else {
      sweeper.start();
    }
    onOpen();
  }

  final boolean isStarted() {
    return onEnd != null;
  }

  /** Sends a command on this connection, ahead of any waiting work. Any thread. */
  final Mono<RespValue> call(String command, Object... arguments) {
    return Mono.create(
        sink -> {
          Call call =
              new Call(
                  Commands.words(command, arguments), null, settings.timeout().toNanos(), sink);
          sink.onCancel(call);
          later(() -> send(call));
        });
  }

  /** Sends a command now, ahead of any waiting work. */
  final void send(Call call) {
    if (!takesCalls()) {
      call.fail(new ConnectionLostException(failure));
      return;
    }
    try {
      write(call);
    } catch (Throwable error) {
      abort(error);
    }
    drain();
  }

  final void write(Call call) {
    sent.addLast(call);
    call.writeTo(encoder);
  }

  /** Asks the loop to collect and send the waiting work. Any thread. */
  final void wake() {
    if (channel.eventLoop().inEventLoop() && reading && !draining) {
      wokenByRead = true;
    } else if (!wakePending.get() && wakePending.compareAndSet(false, true)) {
      later(onWake);
    }
  }

  /** Takes no more calls, and closes when those that were sent have been answered. Any thread. */
  final void retire() {
    retired = true;
    Loops.offer(
        channel.eventLoop(),
        () -> {
          onRetired();
          closeIfRetired();
        });
  }

  final boolean isRetired() {
    return retired;
  }

  final boolean takesCalls() {
    return !ended.get() && !retired && !closedOnPurpose && channel.isActive();
  }

  /** Any thread. */
  final void close() {
    closedOnPurpose = true;
    channel.close();
  }

  /** Closes because the client has been disposed of. Any thread. */
  @Override
  public void dispose() {
    close();
  }

  /** Closes without waiting for the peer, and fails the calls that are unanswered. */
  final void reset(@Nullable Throwable cause) {
    closedOnPurpose = true;
    if (channel instanceof RdmaSocketChannel) {
      // An orderly close lingers, and meanwhile the server could still serve a blocked command.
      channel.config().setOption(ChannelOption.SO_LINGER, 0);
    }
    abort(cause);
  }

  /** Returns the elements of a push, or of an array, which RESP2 has for one. Otherwise none. */
  static List<RespValue> partsOf(RespValue value) {
    RespValue plain = value.plain();
    return plain instanceof RespValue.Push || plain instanceof RespValue.Array
        ? plain.asList()
        : List.of();
  }

  @Override
  public final void channelRead(ChannelHandlerContext context, Object message) {
    if (!(message instanceof ByteBuf bytes)) {
      context.fireChannelRead(message);
      return;
    }
    sweeper.onHeard();
    reading = true;
    // Half-way, so that the server works on one half of a pipeline while we work on the other.
    int half = Math.max(MIN_EARLY_CALLS, unanswered() / 2);
    int received = 0;
    try {
      while (failure == null && !ended.get() && receiveNext(bytes)) {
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
  public final void channelWritabilityChanged(ChannelHandlerContext context) {
    if (channel.isWritable()) {
      wake();
    }
    context.fireChannelWritabilityChanged();
  }

  @Override
  public final void exceptionCaught(ChannelHandlerContext context, Throwable error) {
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
      if (!consume(oversized.head(), error)) {
        answerOldest(RespValue.error("ERR " + oversized.getMessage())).fail(error);
      }
      return true;
    }
    if (value != null && !consume(value, null)) {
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
    } else if (isStarted()) {
      onReply(call, value);
    }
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
      collect();
      while (taken < MAX_CALLS_PER_FLUSH && hasRoom() && writeNext()) {
        taken++;
      }
      boolean cutShort = taken == MAX_CALLS_PER_FLUSH || !hasRoom();
      encoder.finish();
      outbound.flush();
      if (cutShort && hasRoom()) {
        wake();
      }
      if (unanswered() > 0) {
        sweeper.keepSweeping();
      }
      closeIfRetired();
    } catch (Throwable error) {
      abort(error);
    } finally {
      draining = false;
    }
  }

  final boolean hasRoom() {
    return failure == null
        && channel.isActive()
        && channel.isWritable()
        && outbound.backlogBytes() == 0;
  }

  private void closeIfRetired() {
    if (retired && unanswered() == 0) {
      close();
    }
  }

  private void abort(@Nullable Throwable error) {
    failure = failure == null ? error : failure;
    channel.close();
    // A close may first wait to drain, and the callers need not wait with it.
    later(this::end);
  }

  private void end() {
    if (ended.getAndSet(true)) {
      return;
    }
    sweeper.stop();
    outbound.clear();
    decoder.release();
    if (onEnd != null) {
      onEnd.accept(!closedOnPurpose);
    }
    ConnectionLostException lost = new ConnectionLostException(failure);
    onLost(lost);
    while (!sent.isEmpty()) {
      sent.removeFirst().fail(lost);
    }
  }

  /** Queues a task on the loop. A loop that has stopped means the end of the connection. */
  private void later(Runnable task) {
    try {
      channel.eventLoop().execute(task);
    } catch (RejectedExecutionException stopped) {
      end();
    }
  }
}
