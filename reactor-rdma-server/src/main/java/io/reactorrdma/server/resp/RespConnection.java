package io.reactorrdma.server.resp;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.RequestDecoder;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;

/**
 * Runs one client's commands in order. Every event leads to {@link #turn}, which never nests. Owned
 * by the channel's event loop, except where a method says otherwise.
 */
final class RespConnection extends ChannelInboundHandlerAdapter {
  private static final Logger log = LoggerFactory.getLogger(RespHandler.class);

  /** How long a stream may go on after a graceful close has begun. It may never end by itself. */
  private static final long STREAM_GRACE_MS = 2000;

  private enum Phase {
    SERVING,
    /** The last reply is written, and the channel has not yet taken all of the output. */
    DRAINING,
    /** The channel has everything, and closes when it has sent it. */
    CLOSING
  }

  final Channel channel;
  final Session session;
  final Clients.Account account;
  final RequestBuffers buffers = new RequestBuffers();

  @SuppressWarnings("NullAway.Init") // Set when added to the pipeline, before any other use.
  Output output;

  @SuppressWarnings("NullAway.Init")
  private ChannelHandlerContext context;

  /** Null until the client has asked for service calls. */
  @Nullable Calls calls;

  private final Router router;
  private final Clients clients;
  private final Input input;
  private final ArrayDeque<Exchange> inFlight = new ArrayDeque<>(2);
  private final AtomicBoolean wakePending = new AtomicBoolean();
  private final AtomicBoolean dropped = new AtomicBoolean();
  private final Runnable wake = this::wake;
  private final Runnable onWake = this::onWake;

  /** A command that has been read, but must wait for the concurrent ones before it. */
  private @Nullable Request waiting;

  /** The error to send after the last reply. */
  private @Nullable String closingError;

  private volatile boolean stopping;
  private @Nullable Future<?> streamsTimer;
  private Phase phase = Phase.SERVING;
  private boolean inTurn;

  /** Whether commands are being run, after which all that has ended is written. */
  private boolean reading;

  private long inFlightBytes;
  private long chargedBytes;

  RespConnection(Channel channel, Router router, Clients clients, boolean needsLogin) {
    this.channel = channel;
    this.router = router;
    this.clients = clients;
    this.account = clients.new Account();
    this.input = new Input(clients.limits.maxRequestBytes(), router.wantsBuffers);
    this.session = new Session(this, clients.nextId(), needsLogin);
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    this.context = context;
    output = new Output(this, context, clients.limits);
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
      log.debug("Lost {}", session, error);
    } else {
      log.warn("Closing {}", session, error);
    }
  }

  /** Asks for a turn. Any thread. */
  void wake() {
    if (!wakePending.get() && wakePending.compareAndSet(false, true)) {
      onLoop(onWake);
    }
  }

  /** Asks for a turn, unless this is the loop and is about to write. Any thread. */
  void wakeUnlessReading() {
    if (!channel.eventLoop().inEventLoop() || !reading) {
      wake();
    }
  }

  Calls openCalls() {
    if (calls == null) {
      calls = new Calls(this, router, clients.limits);
    }
    return calls;
  }

  void cancelCalls() {
    if (calls != null) {
      calls.release();
    }
  }

  /**
   * Asks for a turn after the loop has next polled for I/O. Netty runs tasks that queue one another
   * for up to a second between polls, as an endless stream's would, but it runs a timer only after
   * a poll. Any thread.
   */
  void wakeAfterIo() {
    if (!channel.eventLoop().inEventLoop() || channel.eventLoop().isShuttingDown()) {
      wake();
    } else if (wakePending.compareAndSet(false, true)) {
      channel.eventLoop().schedule(onWake, 0, TimeUnit.NANOSECONDS);
    }
  }

  /**
   * Releases a reply's buffer that came after its request was answered, as by a timeout. Any
   * thread.
   */
  void releaseIfAnswered(Request request) {
    onLoop(
        () -> {
          if (buffers.holds(request)
              && (calls == null || !calls.holds(request))
              && inFlight.stream().noneMatch(each -> each.request.equals(request))) {
            buffers.releaseLate(request);
          }
        });
  }

  /** Runs a user's clean-up. Whatever it throws must not stop the clean-up that follows it. */
  void runGuarded(Runnable cleanUp) {
    try {
      cleanUp.run();
    } catch (Throwable thrown) {
      log.warn("A clean-up action of {} failed", session, thrown);
    }
  }

  /** Starts no more commands, answers those that have started, and closes. Any thread. */
  void closeGracefully() {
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
    for (Exchange exchange : inFlight) {
      if (exchange.request.route.stream() != null) {
        runGuarded(() -> exchange.fail(cut));
      }
    }
    if (calls != null) {
      calls.failStreams(cut);
    }
    List.copyOf(output.streams).forEach(stream -> runGuarded(() -> stream.fail(cut)));
  }

  /** Closes without sending what is waiting. Any thread. */
  void drop(String reason) {
    account.close();
    if (channel.isOpen() && dropped.compareAndSet(false, true)) {
      clients.dropped.increment();
      log.warn("Disconnecting {}: {}", session, reason);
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

  private void onLoop(Runnable task) {
    try {
      channel.eventLoop().execute(task);
    } catch (RejectedExecutionException e) {
      log.debug("The event loop of {} has stopped", session, e);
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
      if (phase == Phase.SERVING) {
        runCommands();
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
    } else if (calls != null && phase == Phase.SERVING && calls.canResume()) {
      wakeAfterIo();
    }
    output.replenishStreams();
    output.watchForStall();
  }

  private void runCommands() {
    output.writePushes();
    writeFinishedReplies();
    int started = 0;
    reading = true;
    for (Request request; (request = nextToStart()) != null; started++) {
      start(request);
    }
    reading = false;
    if (calls != null) {
      calls.write();
    }
    if (started > 0) {
      clients.commands.add(started);
      session.lastActiveMs = System.currentTimeMillis();
    }
    if (hasStoppedReading()) {
      cancelCalls();
      waiting = null;
      input.discard();
      if (inFlight.isEmpty()) {
        output.reply(closingError == null ? Request.NO_REPLY : RespValue.error(closingError));
        phase = Phase.DRAINING;
      }
    }
  }

  /** A stopping server reads on while it has calls, since they need their credit and cancels. */
  private boolean hasStoppedReading() {
    return stopping && (calls == null || closingError != null || calls.drain());
  }

  private @Nullable Request nextToStart() {
    // Nothing is parsed ahead of a sequential command, which may be the AUTH that lifts the limits.
    if (hasStoppedReading() || output.isFull() || !(inFlight.isEmpty() || hasRoomForConcurrent())) {
      return null;
    }
    Request request = waiting == null ? readRequest() : waiting;
    boolean mayStart = request == null || inFlight.isEmpty() || request.route.concurrent();
    waiting = mayStart ? null : request;
    return mayStart ? request : null;
  }

  private boolean hasRoomForConcurrent() {
    return inFlight.getLast().request.route.concurrent()
        && inFlight.size() < clients.limits.maxInFlight()
        && inFlightBytes < clients.limits.maxRequestBytes() / 2;
  }

  private @Nullable Request readRequest() {
    try {
      byte[][] words = input.next(session.loggedIn);
      if (words == null) {
        return null;
      }
      Route route = isTooLarge(words) ? tooLarge() : router.route(words, session);
      Request request = new Request(session, route, words, null);
      Map<Integer, ByteBuf> arguments = input.takeBuffers();
      if (arguments != null) {
        buffers.addArguments(request, arguments);
      }
      return request;
    } catch (RespProtocolException e) {
      log.debug("Closing {}: {}", session, e.getMessage());
      closingError = "ERR " + e.getMessage();
      stopping = true;
      return null;
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private static boolean isTooLarge(byte[][] words) {
    return words == RequestDecoder.TOO_LARGE;
  }

  /** The connection goes on, since it may carry the commands of many callers. */
  private Route tooLarge() {
    return router.refusal(
        "ERR request is larger than this server's limit of %d bytes; send less at once, or give the server more heap"
            .formatted(clients.limits.maxRequestBytes()));
  }

  private void start(Request request) {
    session.lastCommand = request.name();
    RespValue reply;
    try {
      reply =
          request.route instanceof Route.Immediate route
              ? Exchange.orMissing(request, route.handler().apply(request))
              : startDeferred(request, (Route.Deferred) request.route);
    } catch (Throwable error) {
      reply = Exchange.failure(request, error);
    }
    if (reply == null) {
      writeFinishedReplies();
    } else if (inFlight.isEmpty()) {
      answer(request, reply);
    } else {
      await(request, Mono.just(reply));
    }
  }

  private @Nullable RespValue startDeferred(Request request, Route.Deferred route)
      throws Exception {
    Mono<? extends RespValue> mono = route.handler().apply(request);
    if (mono == null) {
      return Exchange.orMissing(request, null);
    }
    RespValue reply = Exchange.constantReply(request, mono);
    if (reply == null) {
      await(request, mono);
    }
    return reply;
  }

  private void await(Request request, Mono<? extends RespValue> mono) {
    Exchange exchange = new Exchange(request, wake);
    inFlight.addLast(exchange);
    inFlightBytes += exchange.size;
    exchange.start(mono);
  }

  private void writeFinishedReplies() {
    for (RespValue reply; !inFlight.isEmpty() && (reply = inFlight.getFirst().reply()) != null; ) {
      Exchange finished = inFlight.removeFirst();
      inFlightBytes -= finished.size;
      answer(finished.request, reply);
    }
  }

  private void answer(Request request, RespValue reply) {
    output.reply(reply);
    buffers.release(request);
  }

  private void chargeInput() {
    long bytes = input.retainedBytes() + inFlightBytes + (calls == null ? 0 : calls.requestBytes());
    if (waiting != null) {
      bytes += waiting.sizeBytes();
    }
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
    waiting = null;
    input.discard();
    while (!inFlight.isEmpty()) {
      runGuarded(inFlight.removeFirst()::dispose);
    }
    cancelCalls();
    buffers.close();
    output.release();
    session.runResetActions(true);
  }
}
