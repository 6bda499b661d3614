package io.reactorrdma.client.resp;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.OutboundBuffer;
import io.reactorrdma.resp.internal.ReplyDecoder;
import io.reactorrdma.resp.internal.RespEncoder;
import io.reactorrdma.resp.internal.Text;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.RejectedExecutionException;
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

  /** Asks the owner of a channel's handler to replace the connection. */
  static final Consumer<Channel> RETIRE =
      channel -> {
        CommandHandler handler = channel.pipeline().get(CommandHandler.class);
        if (handler != null) {
          handler.owner.onReplaceable(handler);
        }
      };

  /** What a handler works for. It is called on the event loop. */
  interface Owner {
    /** Takes a value that answers no command, or returns false. */
    boolean consume(RespValue value);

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

    /** Reports that a new connection would have RDMA, which this one has not. */
    default void onReplaceable(CommandHandler handler) {}
  }

  private final Owner owner;
  private final Channel channel;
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
  private boolean retiring;

  /** Whether a subscriber made a call during this read, which the read will send. */
  private boolean wokenByRead;

  private long lastHeardNs = System.nanoTime();

  CommandHandler(Owner owner, Channel channel) {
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

  /** Sends a command on this connection, ahead of the owner's calls. Any thread. */
  Mono<RespValue> call(String command, Object... arguments) {
    return Mono.create(
        sink -> {
          Call call = new Call(Call.words(command, arguments), null, sink);
          sink.onCancel(call);
          onLoop(() -> send(call));
        });
  }

  /** Sends a call now, ahead of the owner's queue. */
  void send(Call call) {
    if (ended || !channel.isActive()) {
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
    channel.close();
  }

  /**
   * Takes no more of the owner's calls, and closes when those that were sent have been answered.
   */
  void retire() {
    retiring = true;
    closeIfRetired();
  }

  private void closeIfRetired() {
    if (retiring && sent.isEmpty()) {
      channel.close();
    }
  }

  /** Returns why the connection was closed from this side, if it was for a fault. */
  @Nullable Throwable failure() {
    return failure;
  }

  boolean isOpen() {
    return channel.isOpen();
  }

  /** Fails the calls that have waited too long, leaving them in line. Any thread. */
  void expire(Duration timeout) {
    onLoop(
        () -> {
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
            abort(
                new TimeoutException("the server sent nothing for " + silence.toMillis() + " ms"));
          }
        });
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
      for (RespValue value;
          failure == null && !ended && (value = decoder.decode(bytes)) != null; ) {
        receive(value);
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

  private void receive(RespValue value) {
    if (owner.consume(value)) {
      return;
    }
    Call call = sent.pollFirst();
    if (call == null) {
      throw new RespProtocolException(
          value.isError()
              ? "the server said, unasked: " + Text.printable(value.asString())
              : "the server sent a reply that no command asked for");
    }
    owner.onReply(value);
    call.complete(value);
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
