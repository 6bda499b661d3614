package io.reactorrdma.client.resp;

import io.reactorrdma.client.resp.internal.Call;
import io.reactorrdma.client.resp.internal.Settings;
import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.publisher.Operators;

/**
 * One service call or stream. It may move between connections until a server may have started it.
 * The event loop of its connection owns the plain fields; the methods may be called from any
 * thread.
 */
final class ServiceCall extends Call {
  private static final AtomicReferenceFieldUpdater<ServiceCall, CallConnection> CONNECTION =
      AtomicReferenceFieldUpdater.newUpdater(ServiceCall.class, CallConnection.class, "connection");

  final Map<String, String> headers;

  /** Null for a call with one reply. */
  final @Nullable Elements elements;

  volatile @Nullable CallConnection connection;

  /** The id on its connection, or 0 until it has been sent. */
  long id;

  long sizeBytes;

  private final Balancer balancer;
  private final boolean hasOwnDeadline;
  private volatile @Nullable Disposable command;

  ServiceCall(
      Balancer balancer,
      byte[][] words,
      Map<String, String> headers,
      @Nullable Deadline deadline,
      @Nullable Elements elements,
      MonoSink<RespValue> sink) {
    super(words, null, allowedNs(balancer.settings, deadline, elements != null), sink);
    this.balancer = balancer;
    this.headers = headers;
    this.elements = elements;
    this.hasOwnDeadline = deadline != null;
  }

  private static long allowedNs(Settings settings, @Nullable Deadline deadline, boolean stream) {
    long timeoutNs = settings.timeout().toNanos();
    long leftNs = deadline == null ? timeoutNs : deadline.remaining().toNanos();
    return stream ? leftNs : Math.min(leftNs, timeoutNs);
  }

  /** Tells whether it must also have ended by {@link #sendByNs}; a stream may run for ever. */
  boolean hasDeadline() {
    return hasOwnDeadline || elements == null;
  }

  /** Makes the call as an ordinary command, which has the client's timeout of its own. */
  void sendAs(Mono<RespValue> ordinary) {
    Mono<RespValue> limited =
        hasOwnDeadline
            ? ordinary.timeout(
                Duration.ofNanos(leftNs(System.nanoTime())),
                Mono.error(() -> timeout("it may have been sent, and may have run")),
                LibrarySchedulers.PARALLEL)
            : ordinary;
    Disposable running = limited.subscribe(this::complete, this::fail, null, context());
    command = running;
    if (isOver()) {
      running.dispose();
    }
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
    }
    return first;
  }

  /** The subscriber of a stream, and the credit that its demand gives the server. */
  static final class Elements {
    final FluxSink<RespValue> sink;

    /** The elements that the server may still send. */
    long credit;

    private final AtomicLong demand = new AtomicLong();

    /** Whether the connection has been told of demand, so that many requests tell it once. */
    private final AtomicBoolean announced = new AtomicBoolean();

    Elements(FluxSink<RespValue> sink) {
      this.sink = sink;
    }

    /** Makes this the subscriber of a call. */
    void follow(ServiceCall call) {
      sink.onCancel(call)
          .onRequest(
              count -> {
                demand.accumulateAndGet(count, Operators::addCap);
                if (!announced.getAndSet(true)) {
                  call.attend();
                }
              });
    }

    /** Takes from the subscriber's demand what may be granted to the server now. */
    long takeCredit() {
      announced.set(false);
      if (credit > CallFrames.STREAM_WINDOW / 2) {
        return 0;
      }
      long taken = Math.min(demand.get(), CallFrames.STREAM_WINDOW - credit);
      demand.addAndGet(-taken);
      credit += taken;
      return taken;
    }

    /** Takes back the credit of a call that its server did not start. */
    void restoreCredit() {
      demand.accumulateAndGet(credit, Operators::addCap);
      credit = 0;
    }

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
}
