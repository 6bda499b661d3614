package io.reactorrdma.endpoint;

import io.netty.channel.EventLoop;
import io.reactorrdma.connection.internal.ConnectionListener;
import io.reactorrdma.connection.internal.ConnectionPlan;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.endpoint.internal.Lifecycle;
import io.reactorrdma.endpoint.internal.RegionMemory;
import io.reactorrdma.endpoint.internal.Signals;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's send and receive queues, which its streams of work share. It hears the connection,
 * and reports what the queues finish to those streams. Owned by the endpoint's loop.
 */
final class WorkQueues implements ConnectionListener {
  final RcConnection connection;
  final Lifecycle lifecycle;
  final int depth;
  final Signals signals;
  final SendQueue sends;
  final ReceiveQueue receives;

  /** Those that have not ended, to be told of the close. */
  final Set<WorkStream<?>> streams = new HashSet<>();

  private final ArrayDeque<Operation> finished = new ArrayDeque<>();
  private final ArrayDeque<WorkStream<?>> toResume = new ArrayDeque<>();
  private boolean reportOffered;
  private boolean hasUnwantedSends;
  private boolean closed;
  private boolean closedByUser;
  private int lateCompletions;
  private @Nullable IOException cause;

  WorkQueues(
      EventLoop loop,
      VerbsProvider provider,
      InetSocketAddress remote,
      RdmaSettings settings,
      ConnectionPlan plan) {
    this.connection = new RcConnection(loop, provider, remote, settings, plan, this);
    this.lifecycle = new Lifecycle(connection, this::onUserClose);
    this.depth = settings.queueDepth();
    this.signals = Signals.on(loop);
    this.sends = new SendQueue(this, settings);
    this.receives = new ReceiveQueue(this);
  }

  /** Queues a request for {@link #post}, or throws if it cannot be carried out here. */
  void add(WorkStream<?> stream, WorkRequest request) throws RdmaException {
    checkRanges(request);
    DeviceFeature needed = request.neededFeature();
    if (needed != null) {
      connection.capabilities().require(needed);
    }
    Operation operation = new Operation(stream, request);
    if (closed && !(request.isReceive() && receives.hasKept())) {
      stream.failed(operation, cause);
      return;
    }
    if (!operation.acquire()) {
      throw RegionMemory.closed();
    }
    if (request.isReceive()) {
      receives.add(operation);
    } else {
      sends.add(operation);
    }
  }

  private void checkRanges(WorkRequest request) throws RdmaException {
    int count = request.ranges.size();
    for (int i = 0; i < count; i++) {
      RegionMemory region = request.ranges.get(i).region();
      if (region.connection != connection) {
        throw new IllegalArgumentException(
            "A region can be used only on the endpoint that made it");
      }
      region.checkIntact();
    }
    if (count > 1) {
      Capabilities device = connection.capabilities();
      int most =
          Math.min(
              connection.pieces(),
              request.opcode == Opcode.READ ? Math.max(1, device.maxReadScatterGather()) : count);
      if (count > most) {
        throw new RdmaException(
            "On the device %s, a %s may name at most %d ranges, not %d. Split it, or copy its ranges together"
                .formatted(device.device(), request, most, count));
      }
    }
  }

  /** Posts as much as there is room for, in one call to each queue. */
  void post() {
    if (connection.isEnding()) {
      return;
    }
    receives.post();
    if (connection.isEstablished()) {
      sends.post();
    }
  }

  @Override
  public void onEvent(CmEvent event) {
    lifecycle.onEvent(event);
  }

  @Override
  public void onReady() {
    sends.allocateWords(lifecycle::onReady);
  }

  @Override
  public void onEstablished(CmEvent event) {
    post();
    sends.startKeepalive();
    lifecycle.onEstablished(event);
  }

  @Override
  public void onSend(int tag, CompletionStatus status) {
    sends.onSend(tag, status, finished);
  }

  @Override
  public void onReceive(
      int tag, CompletionStatus status, Opcode arrival, int length, int immediate) {
    Operation receive = receives.onReceive(status, arrival, length, immediate);
    // A flush is reported only at the close, when its reason is known.
    if (status != CompletionStatus.FLUSHED) {
      finished.add(receive);
    }
  }

  @Override
  public void onDrained(@Nullable IOException cause) {
    sends.keepalive.stop();
    afterCompletions();
  }

  /** Says that a stream has ended with work of these kinds unfinished. */
  void onCancel(boolean hasSends, boolean hasReceives) {
    hasUnwantedSends |= hasSends;
    if (hasReceives) {
      receives.onCancel();
    }
    reportSoon();
  }

  /** Reports from a task of its own, since the caller may be inside a subscriber's signal. */
  void reportSoon() {
    if (!reportOffered) {
      reportOffered = true;
      Loops.offer(
          connection.loop(),
          () -> {
            reportOffered = false;
            afterCompletions();
          });
    }
  }

  /** Gives the streams their completions; then lets them refill the queues, and posts. */
  @Override
  public void afterCompletions() {
    for (Operation operation; (operation = finished.poll()) != null; ) {
      if (operation.request.isReceive()) {
        operation.arrived = true;
        receives.deliver();
      } else {
        reportSend(operation);
      }
    }
    if (hasUnwantedSends) {
      hasUnwantedSends = false;
      sends.dropUnwanted();
    }
    if (closed) {
      receives.flush();
      if (closedByUser) {
        receives.discardKept();
      }
      List.copyOf(streams).forEach(this::resumeLater);
    } else {
      receives.deliver();
    }
    for (WorkStream<?> stream; (stream = toResume.poll()) != null; ) {
      stream.awaitsResume = false;
      stream.resume();
    }
    post();
  }

  private void reportSend(Operation operation) {
    if (operation.status != CompletionStatus.SUCCESS) {
      fail(operation);
      return;
    }
    operation.release();
    Completion completion = operation.stream.quiet ? null : operation.completion();
    if (!emit(operation, completion) && completion != null) {
      operation.stream.discard(completion);
    }
  }

  /** Gives a stream the result of an operation, and returns whether its subscriber took that. */
  boolean emit(Operation operation, @Nullable Object result) {
    resumeLater(operation.stream);
    return operation.stream.succeeded(result);
  }

  /** Releases an operation that has failed or was flushed, and tells its stream. */
  void fail(Operation operation) {
    operation.release();
    resumeLater(operation.stream);
    operation.stream.failed(operation, operation.status == CompletionStatus.FLUSHED ? cause : null);
  }

  private void resumeLater(WorkStream<?> stream) {
    if (!stream.awaitsResume) {
      stream.awaitsResume = true;
      toResume.add(stream);
    }
  }

  /** Fails all that is unfinished. The queue pair is gone, so its memory can go too. */
  @Override
  public void onClosed(@Nullable IOException cause) {
    this.closed = true;
    this.cause = cause;
    sends.flush(finished);
    afterCompletions();
    lifecycle.onClosed(cause);
  }

  /** Says that the user has closed the endpoint, and so wants no message that is kept. */
  private void onUserClose() {
    closedByUser = true;
    if (closed) {
      reportSoon();
    }
  }

  /** Returns whether one more stream that began after the close may end by completing. */
  boolean allowsLateCompletion() {
    if (lateCompletions == Signals.LATE_COMPLETIONS) {
      return false;
    }
    lateCompletions++;
    return true;
  }

  boolean isClosed() {
    return closed;
  }

  /** Returns why the connection ended, or null if it was closed in order. */
  @Nullable IOException cause() {
    return cause;
  }
}
