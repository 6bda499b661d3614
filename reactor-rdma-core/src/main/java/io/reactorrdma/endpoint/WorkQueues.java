package io.reactorrdma.endpoint;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.endpoint.internal.connection.RcConnection;
import io.reactorrdma.endpoint.internal.memory.Lease;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.Work;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's send and receive queues, which its streams of work share. Each request holds a
 * lease on its memory until the device is done with it. Owned by the endpoint's loop.
 */
final class WorkQueues {
  /** A request on its way. */
  static final class Operation {
    final WorkStream stream;
    final WorkRequest request;
    CompletionStatus status = CompletionStatus.FLUSHED;
    int length;
    Opcode arrival = Opcode.SEND;
    long value;
    private int tag;
    private int word;
    private @Nullable Lease lease;

    private Operation(WorkStream stream, WorkRequest request) {
      this.stream = stream;
      this.request = request;
      this.length = request.length();
    }

    private void releaseMemory() {
      if (lease != null) {
        lease.release();
      }
    }
  }

  private static final class Side {
    /** Bounded by the streams, each of which has at most a queue's depth unfinished. */
    final ArrayDeque<Operation> waiting = new ArrayDeque<>();

    final ArrayDeque<Operation> posted = new ArrayDeque<>();
    int nextTag;
  }

  final RcConnection connection;
  final int depth;

  private final Side sends = new Side();
  private final Side receives = new Side();
  private final ArrayDeque<Operation> finished = new ArrayDeque<>();

  /** Reported only at the close, when the reason for the flush is known. */
  private final List<Operation> flushed = new ArrayList<>();

  private final Set<WorkStream> toResume = new LinkedHashSet<>();

  /** Those that have not ended, to be told of the close. */
  final Set<WorkStream> streams = new HashSet<>();

  /** A word for each slot of the send queue, for atomic operations and flushes. */
  private @Nullable Region wordRegion;

  private ByteBuffer words = ByteBuffer.allocate(0);
  private int nextWord;
  private boolean closed;
  private @Nullable IOException cause;

  WorkQueues(RcConnection connection, int depth) {
    this.connection = connection;
    this.depth = depth;
  }

  void useWords(Region region) {
    wordRegion = region;
    words = region.memory().order(ByteOrder.nativeOrder());
  }

  /** Queues a request for {@link #post}, or throws if it cannot be carried out here. */
  void add(WorkStream stream, WorkRequest request) {
    if (request.local != null && request.local.connection != connection) {
      throw new IllegalArgumentException("A region can be used only on the endpoint that made it");
    }
    Operation operation = new Operation(stream, request);
    if (closed) {
      stream.finished(operation, cause);
      return;
    }
    operation.lease =
        request.window != null
            ? request.window.lease
            : request.local != null ? request.local.lease : null;
    if (operation.lease != null && !operation.lease.acquire()) {
      throw new IllegalStateException("The region, or its endpoint, is closed");
    }
    (request.opcode == null ? receives : sends).waiting.add(operation);
  }

  /** Posts as much as there is room for, in one call to each queue. */
  void post() {
    if (connection.isEnding()) {
      return;
    }
    boolean any = false;
    for (Operation next; (next = take(receives)) != null; any = true) {
      WorkRequest request = next.request;
      connection
          .poster()
          .addReceive(
              next.tag, request.region().lease.region(), request.offset(), request.length());
    }
    if (any) {
      connection.poster().postReceives();
    }
    if (connection.isEstablished()) {
      postSends();
    }
  }

  private void postSends() {
    int count = 0;
    for (Operation next = take(sends); next != null; ) {
      Operation operation = next;
      next = take(sends);
      count++;
      // The last is signalled so that all are confirmed; some before it, so the queue never runs
      // dry.
      add(operation, !operation.stream.quiet || next == null || count % (depth / 2) == 0);
    }
    if (count > 0) {
      connection.poster().postSends();
    }
  }

  private void add(Operation operation, boolean signalled) {
    WorkRequest request = operation.request;
    Work work =
        connection
            .poster()
            .addSend(requireNonNull(request.opcode), operation.tag, signalled)
            .remote(request.remoteAddress, request.remoteKey)
            .immediate(request.immediate);
    work.operand = request.operand;
    work.swap = request.swap;
    work.window = request.window == null ? null : request.window.window;
    if (request.local != null) {
      work.local(request.local.lease.region(), request.offset(), request.length());
      return;
    }
    operation.word = nextWord * Long.BYTES;
    nextWord = (nextWord + 1) % depth;
    words.putLong(operation.word, request.operand);
    work.local(requireNonNull(wordRegion), operation.word, request.length());
  }

  private @Nullable Operation take(Side side) {
    while (side.posted.size() < depth && !side.waiting.isEmpty()) {
      Operation operation = side.waiting.remove();
      if (operation.stream.isOver()) {
        operation.releaseMemory();
        continue;
      }
      operation.tag = side.nextTag++ & RcConnection.TAG_MASK;
      side.posted.add(operation);
      return operation;
    }
    return null;
  }

  void onSend(int tag, CompletionStatus status) {
    // Those before it were not signalled, and would have been reported had they failed.
    while (sends.posted.element().tag != tag) {
      finish(sends.posted.remove(), CompletionStatus.SUCCESS);
    }
    finish(sends.posted.remove(), status);
  }

  void onReceive(int tag, CompletionStatus status, Opcode arrival, int length, int immediate) {
    Operation operation = receives.posted.remove();
    operation.length = length;
    operation.arrival = arrival;
    operation.value = immediate;
    finish(operation, status);
  }

  private void finish(Operation operation, CompletionStatus status) {
    operation.status = status;
    if (operation.request.returnsValue()) {
      operation.value = words.getLong(operation.word);
    }
    (status == CompletionStatus.FLUSHED ? flushed : finished).add(operation);
  }

  /** Gives the streams their completions; then lets them refill the queues, and posts. */
  void report() {
    for (Operation operation; (operation = finished.poll()) != null; ) {
      operation.releaseMemory();
      operation.stream.finished(
          operation, operation.status == CompletionStatus.FLUSHED ? cause : null);
      toResume.add(operation.stream);
    }
    List<WorkStream> touched = List.copyOf(toResume);
    toResume.clear();
    touched.forEach(WorkStream::resume);
    post();
  }

  /** Fails all that is unfinished. The queue pair is gone, so its memory can go too. */
  void close(@Nullable IOException cause) {
    this.closed = true;
    this.cause = cause;
    finished.addAll(flushed);
    flushed.clear();
    for (Side side : List.of(sends, receives)) {
      finished.addAll(side.posted);
      finished.addAll(side.waiting);
      side.posted.clear();
      side.waiting.clear();
    }
    report();
    List.copyOf(streams).forEach(WorkStream::resume);
  }

  boolean hasSendsInFlight() {
    return !sends.posted.isEmpty();
  }

  boolean isClosed() {
    return closed;
  }

  /** Returns why the connection ended, or null if it was closed in order. */
  @Nullable IOException cause() {
    return cause;
  }
}
