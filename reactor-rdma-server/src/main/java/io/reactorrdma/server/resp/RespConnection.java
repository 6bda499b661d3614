package io.reactorrdma.server.resp;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.internal.ClientChannel;
import io.reactorrdma.server.resp.internal.Clients;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs one client's commands in order. Owned by the channel's event loop, except where a method
 * says otherwise.
 */
final class RespConnection extends ClientChannel {
  final Router router;
  final Session session;
  final RequestBuffers buffers = new RequestBuffers();

  /** Null until the client has asked for service calls. */
  @Nullable Calls calls;

  private final ArrayDeque<Exchange> inFlight = new ArrayDeque<>(2);
  private long inFlightBytes;

  /** A command that has been read, but must wait for the concurrent ones before it. */
  private @Nullable Request waiting;

  /** Whether commands are being run, after which all that has ended is written. */
  private boolean reading;

  RespConnection(Channel channel, Router router, Clients clients, boolean needsLogin) {
    super(channel, clients, router.wantsBuffers);
    this.router = router;
    this.session = new Session(this, needsLogin);
  }

  /** Asks for a turn, unless this is the loop and is about to write. Any thread. */
  void wakeUnlessReading() {
    if (!channel.eventLoop().inEventLoop() || !reading) {
      wake();
    }
  }

  void cancelCalls() {
    if (calls != null) {
      calls.release();
    }
  }

  /**
   * Releases a reply's buffer that came after its request was answered, as by a timeout. Any
   * thread.
   */
  void releaseIfAnswered(Request request) {
    onLoop(
        () -> {
          if (buffers.holds(request) && unanswered().noneMatch(e -> e.request.equals(request))) {
            buffers.releaseLate(request);
          }
        });
  }

  /** Writes a reply, after the pushes that are queued. */
  @SuppressWarnings("ReferenceEquality") // NO_REPLY is a marker; an equal push is a real one.
  void write(RespValue reply) {
    writePushes();
    if (reply != Request.NO_REPLY) {
      output.write(reply);
    }
  }

  void writePushes() {
    if (output.hasPushes()) {
      buffers.releaseCopied();
      output.writePushes();
    }
  }

  @Override
  protected boolean runCommands() {
    writePushes();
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
    if (!hasStoppedReading()) {
      return false;
    }
    cancelCalls();
    waiting = null;
    input.discard();
    if (inFlight.isEmpty()) {
      write(closingError == null ? Request.NO_REPLY : RespValue.error(closingError));
    }
    return inFlight.isEmpty();
  }

  @Override
  protected boolean canResume() {
    return calls != null && calls.canResume();
  }

  @Override
  protected long requestBytes() {
    long bytes = inFlightBytes + (calls == null ? 0 : calls.requestBytes());
    return waiting == null ? bytes : bytes + waiting.sizeBytes();
  }

  @Override
  protected void failStreams(RespException cause) {
    unanswered()
        .filter(exchange -> exchange.request.route.stream() != null)
        .forEach(exchange -> runGuarded(() -> exchange.fail(cause)));
  }

  @Override
  protected void cancelCommands() {
    waiting = null;
    while (!inFlight.isEmpty()) {
      runGuarded(inFlight.removeFirst()::dispose);
    }
    cancelCalls();
    buffers.close();
  }

  @Override
  protected void onLeft() {
    session.runResetActions(true);
  }

  private Stream<Exchange> unanswered() {
    return Stream.concat(inFlight.stream(), calls == null ? Stream.empty() : calls.running());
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
      Request request = new Request(session, router.route(words, session), words, null);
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

  private void start(Request request) {
    session.lastCommand = request.name();
    Object result = Exchange.call(request.route.handler(), request);
    if (result instanceof RespValue reply && inFlight.isEmpty()) {
      answer(request, reply);
      return;
    }
    Exchange exchange = new Exchange(request, request.sizeBytes());
    inFlight.addLast(exchange);
    inFlightBytes += exchange.size;
    exchange.await(result);
    writeFinishedReplies();
  }

  private void writeFinishedReplies() {
    for (RespValue reply; !inFlight.isEmpty() && (reply = inFlight.getFirst().reply()) != null; ) {
      Exchange finished = inFlight.removeFirst();
      inFlightBytes -= finished.size;
      answer(finished.request, reply);
    }
  }

  private void answer(Request request, RespValue reply) {
    write(reply);
    buffers.release(request);
  }
}
