package io.reactorrdma.client.resp;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.reactorrdma.client.resp.internal.Call;
import io.reactorrdma.client.resp.internal.CallArguments;
import io.reactorrdma.client.resp.internal.CallBuffers;
import io.reactorrdma.client.resp.internal.CallWire;
import io.reactorrdma.client.resp.internal.Multicast;
import io.reactorrdma.client.resp.internal.Settings;
import io.reactorrdma.client.resp.internal.Upload;
import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import io.reactorrdma.resp.internal.Inflow;
import io.reactorrdma.resp.internal.RespEncoder;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * One subscription to a service call or stream. It may move between connections until a server may
 * have started it, and after that if it is idempotent. The event loop of its connection owns the
 * plain fields; the methods may be called from any thread, except where one says otherwise.
 */
final class PendingCall extends Call {
  private static final AtomicReferenceFieldUpdater<PendingCall, CallConnection> CONNECTION =
      AtomicReferenceFieldUpdater.newUpdater(PendingCall.class, CallConnection.class, "connection");

  /** The subscriber of a stream, and the credit that its demand gives the server. */
  record Elements(FluxSink<RespValue> sink, Inflow inflow) {
    /** A server that cannot stream sends the elements as one array, which the sink then holds. */
    void addAll(RespValue reply) {
      RespValue plain = reply.plain();
      if (plain instanceof RespValue.Array || plain instanceof RespValue.SetValue) {
        reply.asList().forEach(sink::next);
      } else if (!reply.isNil()) {
        sink.next(reply);
      }
    }
  }

  /** Null for a call with one reply. */
  final @Nullable Elements elements;

  final @Nullable Upload upload;
  final long sizeBytes;

  volatile @Nullable CallConnection connection;

  /** The id on its connection, or 0 until it has been sent. */
  long id;

  int retries;

  /** When it last began to wait for an instance. */
  long waitingSinceNs;

  /** Why an earlier attempt may have run, if one may. It is then never reported as not sent. */
  @Nullable ConnectionLostException earlierLoss;

  private final Balancer balancer;
  private final ServiceCall described;
  private final @Nullable CallBuffers held;
  private final boolean hasOwnDeadline;
  private boolean delivered;
  private volatile @Nullable Disposable command;

  PendingCall(
      Balancer balancer,
      ServiceCall described,
      CallArguments arguments,
      @Nullable CallBuffers held,
      @Nullable Deadline deadline,
      @Nullable Elements elements,
      MonoSink<RespValue> sink) {
    super(
        arguments.words,
        null,
        allowedNs(balancer.settings, deadline, elements != null || arguments.upload != null),
        sink);
    this.balancer = balancer;
    this.described = described;
    this.held = held;
    this.elements = elements;
    this.hasOwnDeadline = deadline != null;
    this.upload =
        arguments.upload == null
            ? null
            : new Upload(arguments.upload, context(), this::attend, this::abandon);
    this.sizeBytes =
        CallWire.sizeOfCall(described.headerWords, arguments.words)
            + (held == null ? 0 : held.argumentBytes());
  }

  private static long allowedNs(Settings settings, @Nullable Deadline deadline, boolean streams) {
    long timeoutNs = settings.timeout().toNanos();
    if (deadline == null) {
      return timeoutNs;
    }
    long leftNs = deadline.remaining().toNanos();
    return deadline.isCeiling() && !streams ? Math.min(leftNs, timeoutNs) : leftNs;
  }

  /** Tells whether it must also have ended by {@link #sendByNs}; streams may run for ever. */
  boolean hasDeadline() {
    return hasOwnDeadline || (elements == null && upload == null);
  }

  /**
   * Tells whether it could start again with nothing lost or repeated for the caller. On the loop.
   */
  boolean canRestart() {
    return !isOver() && !delivered && (upload == null || !upload.isStarted());
  }

  boolean isIdempotent() {
    return described.isIdempotent();
  }

  boolean wantsBuffers() {
    return held != null && held.wantsReply;
  }

  /** Makes it unsent again, once its connection has forgotten it. On the loop. */
  void restart() {
    id = 0;
    if (elements != null) {
      elements.inflow.restoreCredit();
    }
  }

  /**
   * Writes its frame, or returns false if its subscriber has gone with its buffers. On the loop.
   */
  boolean write(RespEncoder encoder, long newId, long leftNs) {
    if (held != null) {
      return held.writeAfter(() -> writePrefix(encoder, newId, leftNs), words(), encoder);
    }
    writePrefix(encoder, newId, leftNs);
    encoder.writeWords(words());
    return true;
  }

  private void writePrefix(RespEncoder encoder, long newId, long leftNs) {
    // Rounded up, since 0 would mean no deadline.
    long leftMs = hasDeadline() ? NANOSECONDS.toMillis(leftNs) + 1 : 0;
    long credit = elements == null ? CallFrames.SINGLE : elements.inflow.takeCredit();
    CallWire.startCall(
        encoder, upload != null, newId, leftMs, credit, described.headerWords, words().length);
  }

  /** Takes over the buffer of a value that came as a view. */
  void hold(RespValue value) {
    if (held != null) {
      held.hold(value);
    }
  }

  /** Signals an element of its stream. On the loop. */
  void onElement(RespValue element) {
    hold(element);
    Elements stream = elements;
    if (stream == null) {
      throw new RespProtocolException("the server answered a single call as if it were a stream");
    } else if (!stream.inflow.onElement()) {
      throw new RespProtocolException("the server sent an element that nobody had asked for");
    }
    delivered = true;
    if (!Multicast.guarded(() -> stream.sink.next(element))) {
      dispose();
    } else if (stream.inflow.credit() == CallFrames.STREAM_WINDOW / 2) {
      attend();
    }
  }

  /** Passes the reply's headers, as names and values in turn, to whoever listens. On the loop. */
  void onHeaders(RespValue pairs) {
    Consumer<Map<String, String>> listener = described.replyListener;
    if (listener != null && !isOver()) {
      try {
        byte[][] words = pairs.asList().stream().map(RespValue::asBytes).toArray(byte[][]::new);
        listener.accept(CallFrames.headers(words, 0, words.length & ~1));
      } catch (Throwable thrown) {
        abandon(thrown);
      }
    }
  }

  /** Makes the call as an ordinary command, which has the client's timeout of its own. */
  void sendAs(Function<byte[][], Mono<RespValue>> asCommand) {
    byte[][] whole = held == null ? words() : held.copyInto(words());
    if (whole == null) {
      dispose();
      return;
    } else if (upload != null) {
      failUnsent("it has an upload, and the server has no service calls", null);
      return;
    }
    Mono<RespValue> ordinary = asCommand.apply(whole);
    Mono<RespValue> limited =
        hasOwnDeadline
            ? ordinary.timeout(
                Duration.ofNanos(leftNs(System.nanoTime())),
                Mono.error(() -> timeout("it may have been sent, and may have run")),
                LibrarySchedulers.PARALLEL)
            : ordinary;
    Disposable running = limited.subscribe(this::complete, this::failAsCommand, null, context());
    command = running;
    if (isOver()) {
      running.dispose();
    }
  }

  private void failAsCommand(Throwable error) {
    boolean unconnected =
        error instanceof IOException && !(error instanceof ConnectionLostException);
    if (unconnected || error instanceof RejectedExecutionException) {
      refuse(error);
    } else {
      fail(error);
    }
  }

  /** Fails a call that no server is running. */
  void failUnsent(String why, @Nullable Throwable cause) {
    fail(earlierLoss != null ? earlierLoss : notSent(why, cause));
  }

  @Override
  public void refuse(Throwable reason) {
    if (reason instanceof IllegalStateException) {
      fail(reason); // The client has been disposed of.
    } else {
      failUnsent(Text.reason(reason), reason);
    }
  }

  @Override
  public void timeOutUnsent(String why) {
    if (earlierLoss != null) {
      timeOutSent();
    } else if (!isOver()) {
      TimeoutException timeout = timeout("it was not sent, as " + why);
      timeout.initCause(notSent(why, null));
      fail(timeout);
    }
  }

  private CallNotSentException notSent(String why, @Nullable Throwable cause) {
    return new CallNotSentException(described.command() + " did not run: " + why, cause);
  }

  /** Fails the call, of which its server then hears as of a cancel. */
  void abandon(Throwable error) {
    fail(error);
    attend();
  }

  /** Takes the call off a connection, and returns false if it was not on that one. */
  boolean leave(CallConnection from) {
    return CONNECTION.compareAndSet(this, from, null);
  }

  /** Has the call's connection look at it again. */
  void attend() {
    CallConnection current = connection;
    if (current != null) {
      current.post(this);
    }
  }

  /** Takes its stream's demand. */
  void onRequest(long count) {
    if (elements != null && elements.inflow.onRequest(count)) {
      attend();
    }
  }

  @Override
  public void dispose() {
    if (end()) {
      Disposable running = command;
      if (running != null) {
        running.dispose();
      }
      attend();
    }
  }

  @Override
  protected boolean end() {
    boolean first = super.end();
    if (first) {
      balancer.pending.decrementAndGet();
      if (upload != null) {
        upload.close();
      }
    }
    return first;
  }
}
