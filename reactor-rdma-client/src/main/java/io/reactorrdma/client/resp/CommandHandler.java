package io.reactorrdma.client.resp;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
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

  private final ReconnectingConnection owner;
  private final Channel channel;
  private final ReplyDecoder decoder = new ReplyDecoder();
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

  /** Whether a subscriber made a call during this read, which the read will send. */
  private boolean wokenByRead;

  private long lastHeardNs = System.nanoTime();

  CommandHandler(ReconnectingConnection owner, Channel channel) {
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
          Call call = new Call(Call.words(command, arguments), sink);
          sink.onCancel(call);
          onLoop(
              () -> {
                if (ended || !channel.isActive()) {
                  call.fail(new ConnectionLostException(failure));
                } else {
                  owner.countOwnCall();
                  sent.addLast(call);
                  encoder.writeCommand(call.takeWords());
                  drain();
                }
              });
        });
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
      for (RespValue value; failure == null && (value = decoder.decode(bytes)) != null; ) {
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

  private void receive(RespValue value) {
    if (owner.listener.consume(value)) {
      return;
    }
    Call call = sent.pollFirst();
    if (call == null) {
      throw new RespProtocolException(
          value.isError()
              ? "the server said, unasked: " + Text.printable(value.asString())
              : "the server sent a reply that no command asked for");
    }
    owner.release(1);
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
      for (Call call;
          taken < MAX_CALLS_PER_FLUSH && hasRoom() && (call = owner.take(this)) != null;
          taken++) {
        sent.addLast(call);
        encoder.writeCommand(call.takeWords());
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

  private boolean hasRoom() {
    return failure == null
        && channel.isActive()
        && channel.isWritable()
        && outbound.backlogBytes() == 0;
  }

  private void abort(Throwable error) {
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
    owner.release(sent.size());
    owner.onLost(this);
    ConnectionLostException lost = new ConnectionLostException(failure);
    while (!sent.isEmpty()) {
      sent.removeFirst().fail(lost);
    }
  }

  private void onLoop(Runnable task) {
    try {
      channel.eventLoop().execute(task);
    } catch (RejectedExecutionException e) {
      owner.onLost(this);
    }
  }
}
