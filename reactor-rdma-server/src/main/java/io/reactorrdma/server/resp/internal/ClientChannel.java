package io.reactorrdma.server.resp.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespVersion;
import java.io.IOException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One client's connection, from its admission to its close. Every event leads to {@link #turn},
 * which never nests, and in which a subclass runs the commands. Owned by the channel's event loop,
 * except where a method says otherwise.
 */
public abstract class ClientChannel extends ChannelInboundHandlerAdapter {
  protected static final Logger log =
      LoggerFactory.getLogger("io.reactorrdma.server.resp.RespHandler");

  /** How long a stream may go on after a graceful close has begun. It may never end by itself. */
  private static final long STREAM_GRACE_MS = 2000;

  private enum Phase {
    SERVING,
    /** The last reply is written, and the channel has not yet taken all of the output. */
    DRAINING,
    /** The channel has everything, and closes when it has sent it. */
    CLOSING
  }

  public final Channel channel;
  public final Clients clients;
  public final Clients.Account account;
  public final long id;
  public volatile RespVersion version = RespVersion.RESP2;

  @SuppressWarnings("NullAway.Init") // Set when added to the pipeline, before any other use.
  public Output output;

  protected final Input input;
  protected volatile boolean stopping;

  /** The error to send after the last reply. */
  protected @Nullable String closingError;

  @SuppressWarnings("NullAway.Init")
  private ChannelHandlerContext context;

  private final AtomicBoolean wakePending = new AtomicBoolean();
  private final AtomicBoolean dropped = new AtomicBoolean();
  private final Runnable onWake = this::onWake;
  private @Nullable Future<?> streamsTimer;
  private Phase phase = Phase.SERVING;
  private boolean inTurn;
  private long chargedBytes;

  protected ClientChannel(Channel channel, Clients clients, Predicate<byte[]> wantsBuffers) {
    this.channel = channel;
    this.clients = clients;
    this.account = clients.new Account();
    this.id = clients.nextId();
    this.input = new Input(clients.limits.maxRequestBytes(), wantsBuffers);
  }

  /** Runs the commands that may run, and tells whether the last reply has been written. */
  protected abstract boolean runCommands();

  /** Tells whether the output has made room for work that nothing else would wake the loop for. */
  protected abstract boolean canResume();

  /** Returns the memory of the requests that have been read and not yet answered. */
  protected abstract long requestBytes();

  /** Ends the commands of streaming routes with an error. */
  protected abstract void failStreams(RespException cause);

  /** Cancels every command, and releases what it holds. */
  protected abstract void cancelCommands();

  /** Runs the last clean-up actions, once the client has gone and its output has been dropped. */
  protected abstract void onLeft();

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    this.context = context;
    output = new Output(this, context);
    closingError = clients.admit(this);
    stopping = closingError != null;
    // Later, because a close can be reported from inside a flush.
    channel.closeFuture().addListener(closed -> onLoop(this::release));
    turn(true);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (message instanceof ByteBuf bytes) {
      input.add(bytes);
      turn(false);
    } else {
      context.fireChannelRead(message);
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    turn(true);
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
    boolean expected = error instanceof IOException || account.isClosed();
    // Before logging, which can fail too when the heap is full.
    account.close();
    context.close();
    if (expected) {
      log.debug("Lost {}", this, error);
    } else {
      log.warn("Closing {}", this, error);
    }
  }

  @Override
  public String toString() {
    return "client " + id + " at " + channel.remoteAddress();
  }

  /** Asks for a turn. Any thread. */
  public void wake() {
    if (!wakePending.get() && wakePending.compareAndSet(false, true)) {
      onLoop(onWake);
    }
  }

  /**
   * Asks for a turn after the loop has next polled for I/O. Netty runs tasks that queue one another
   * for up to a second between polls, as an endless stream's would, but it runs a timer only after
   * a poll. Any thread.
   */
  public void wakeAfterIo() {
    if (!channel.eventLoop().inEventLoop() || channel.eventLoop().isShuttingDown()) {
      wake();
    } else if (wakePending.compareAndSet(false, true)) {
      channel.eventLoop().schedule(onWake, 0, TimeUnit.NANOSECONDS);
    }
  }

  /** Runs a user's clean-up. Whatever it throws must not stop the clean-up that follows it. */
  public void runGuarded(Runnable cleanUp) {
    try {
      cleanUp.run();
    } catch (Throwable thrown) {
      log.warn("A clean-up action of {} failed", this, thrown);
    }
  }

  /** Starts no more commands, answers those that have started, and closes. Any thread. */
  public void closeGracefully() {
    stopping = true;
    wake();
    onLoop(this::endStreamsLater);
  }

  /** It repeats, since a command that is still running may start a stream afterwards. */
  private void endStreamsLater() {
    if (streamsTimer == null && phase == Phase.SERVING && !account.isClosed()) {
      streamsTimer =
          channel
              .eventLoop()
              .scheduleWithFixedDelay(
                  this::endStreams, STREAM_GRACE_MS, STREAM_GRACE_MS, TimeUnit.MILLISECONDS);
    }
  }

  private void endStreams() {
    RespException cut =
        new RespException(
            "ERR the stream is incomplete, because the server is closing this connection");
    failStreams(cut);
    output.forEachStream(stream -> runGuarded(() -> stream.fail(cut)));
  }

  /** Closes without sending what is waiting. Any thread. */
  void drop(String reason) {
    account.close();
    if (channel.isOpen() && dropped.compareAndSet(false, true)) {
      clients.dropped.increment();
      log.warn("Disconnecting {}: {}", this, reason);
      onLoop(
          () -> {
            release();
            channel.close();
          });
    }
  }

  /** Tells whether nothing more can happen until the client reads. */
  boolean waitsForPeer() {
    return output.isFull() || phase != Phase.SERVING;
  }

  protected void onLoop(Runnable task) {
    try {
      channel.eventLoop().execute(task);
    } catch (RejectedExecutionException e) {
      log.debug("The event loop of {} has stopped", this, e);
    }
  }

  private void onWake() {
    wakePending.set(false);
    turn(true);
  }

  private void turn(boolean flush) {
    if (inTurn) {
      wake();
      return;
    } else if (account.isClosed() || phase == Phase.CLOSING) {
      input.discard();
      return;
    }
    inTurn = true;
    try {
      if (phase == Phase.SERVING && runCommands()) {
        phase = Phase.DRAINING;
      }
      output.finish();
      if (flush) {
        flush();
      }
      chargeInput();
      // Reading on until something is left unread lets a disconnect cancel a slow handler.
      boolean read = !input.hasUnread();
      if (channel.config().isAutoRead() != read) {
        channel.config().setAutoRead(read);
      }
    } catch (Throwable error) {
      exceptionCaught(context, error);
    } finally {
      inTurn = false;
    }
  }

  private void flush() {
    boolean wasFull = output.isFull();
    output.flush();
    if (phase == Phase.DRAINING && output.isEmpty()) {
      phase = Phase.CLOSING;
      context.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
    } else if (wasFull && !output.isFull()) {
      wake();
    } else if (phase == Phase.SERVING && canResume()) {
      wakeAfterIo();
    }
    output.replenishStreams();
    output.watchForStall();
  }

  private void chargeInput() {
    long bytes = input.retainedBytes() + requestBytes();
    if (bytes != chargedBytes) {
      account.add(bytes - chargedBytes);
      chargedBytes = bytes;
    }
  }

  private void release() {
    account.close();
    if (!channel.isOpen()) {
      clients.remove(this);
    }
    if (streamsTimer != null) {
      streamsTimer.cancel(false);
    }
    input.discard();
    cancelCommands();
    output.release();
    onLeft();
  }
}
