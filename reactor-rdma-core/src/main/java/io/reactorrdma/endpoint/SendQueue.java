package io.reactorrdma.endpoint;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.budget.Lease;
import io.reactorrdma.connection.internal.keepalive.KeepaliveTimer;
import io.reactorrdma.endpoint.internal.LocalRange;
import io.reactorrdma.endpoint.internal.ShadowedBytes;
import io.reactorrdma.endpoint.internal.Staging;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.Work;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's work other than receives, and its keepalives. Owned by the endpoint's loop.
 *
 * <p>A keepalive goes only when no send is in flight, and only a keepalive has a deadline. A send
 * may rightly wait for ever for the peer to post a receive, and the device gives up by itself on a
 * send that nobody acknowledges.
 */
final class SendQueue implements KeepaliveTimer.Sender {
  final KeepaliveTimer keepalive;
  private final boolean sendsKeepalives;
  private final WorkQueues queues;
  private final RcConnection connection;

  /** Bounded by the streams, each of which has at most a queue's depth unfinished. */
  private final ArrayDeque<Operation> waiting = new ArrayDeque<>();

  private final ArrayDeque<Operation> posted = new ArrayDeque<>();

  /** Reported only at the close, when the reason for the flush is known. */
  private final List<Operation> flushed = new ArrayList<>();

  /** A word for each slot of the queue, for atomic operations and flushes. */
  private @Nullable Region wordRegion;

  private ByteBuffer words = ByteBuffer.allocate(0);
  private int nextWord;
  private int nextTag;
  private boolean registering;
  private boolean keepaliveInFlight;

  SendQueue(WorkQueues queues, RdmaSettings settings) {
    this.queues = queues;
    this.connection = queues.connection;
    this.keepalive = new KeepaliveTimer(connection, settings, this);
    // On shm the sender does the peer's part, so a keepalive tells nothing. The socket tells at
    // once.
    this.sendsKeepalives =
        !connection.provider().name().equals(RdmaProvider.shm().name())
            && !settings.keepalive().isZero();
  }

  void allocateWords(Runnable next) {
    allocate(
        (long) queues.depth * Long.BYTES,
        true,
        lease -> {
          wordRegion = lease.region();
          words = wordRegion.memory().order(ByteOrder.nativeOrder());
          next.run();
        });
  }

  private void allocate(long size, boolean readInto, Consumer<Lease> next) {
    Access right = readInto ? connection.capabilities().rightToReadInto() : Access.LOCAL_WRITE;
    connection.then(connection.registrar().allocate(RegionSpec.of(size, right)), next);
  }

  void add(Operation operation) {
    waiting.add(operation);
  }

  /** Drops the work that is not posted and whose stream is over. */
  void dropUnwanted() {
    List<Operation> unwanted = new ArrayList<>();
    waiting.removeIf(operation -> operation.stream.isOver() && unwanted.add(operation));
    // Last, because a discard hook may add work.
    unwanted.forEach(Operation::drop);
  }

  void post() {
    int count = 0;
    for (Operation next = take(); next != null; ) {
      Operation operation = next;
      next = take();
      count++;
      // The last is signalled so that all are confirmed; some before it, so the queue never runs
      // dry.
      addToBatch(
          operation, !operation.stream.quiet || next == null || count % (queues.depth / 2) == 0);
    }
    if (count > 0) {
      connection.poster().postSends();
    }
  }

  /** Work whose stream is over stays for {@link #dropUnwanted}: no hook may run inside a batch. */
  private @Nullable Operation take() {
    Operation next = waiting.peek();
    if (next == null || posted.size() == queues.depth || next.stream.isOver() || !isReady(next)) {
      return null;
    }
    RemoteRegion window = next.request.invalidates;
    if (window != null && !window.invalidate()) {
      refuseSecondInvalidation(next.stream, window);
      return null;
    }
    next.tag = nextTag++ & RcConnection.TAG_MASK;
    posted.add(waiting.remove());
    return next;
  }

  /** A peer on Soft-RoCE would crash its kernel. The stream ends in a task, outside the batch. */
  private void refuseSecondInvalidation(WorkStream<?> stream, RemoteRegion window) {
    String advice =
        "The window %s has already been invalidated. Use a plain send, or have the peer bind a new window"
            .formatted(window);
    Loops.offer(connection.loop(), () -> stream.refuse(new IllegalStateException(advice)));
  }

  /**
   * The device cannot see a {@linkplain ShadowedBytes shadow}, so such bytes are staged first. No
   * fence orders those copies: a staged request waits for all earlier work, and later work waits
   * for a staged read.
   */
  private boolean isReady(Operation operation) {
    WorkRequest request = operation.request;
    Operation last = posted.peekLast();
    if (last != null && last.staging != null && last.request.opcode == Opcode.READ) {
      return false;
    }
    if (!LocalRange.anyShadowed(request.ranges)
        || request.window != null
        || operation.staging != null) {
      return true;
    }
    if (!registering && last == null) {
      registering = true;
      allocate(request.length(), request.opcode == Opcode.READ, lease -> stage(operation, lease));
    }
    return false;
  }

  private void stage(Operation operation, Lease lease) {
    registering = false;
    if (operation.equals(waiting.peek()) && lease.acquire()) {
      operation.staging = new Staging(lease.region(), 0, lease::release);
      LocalRange.gather(operation.request.ranges, stagedBytes(operation));
    }
    lease.close();
    queues.post();
  }

  private static ByteBuffer stagedBytes(Operation operation) {
    return requireNonNull(operation.staging).region().memory().slice(0, operation.length);
  }

  private void addToBatch(Operation operation, boolean signalled) {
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
    if (operation.staging != null) {
      work.local(operation.staging.region(), 0, request.length());
    } else if (!request.ranges.isEmpty()) {
      LocalRange.putIn(work, request.ranges, request.length());
    } else {
      operation.word = nextWord * Long.BYTES;
      nextWord = (nextWord + 1) % queues.depth;
      words.putLong(operation.word, request.operand);
      work.local(requireNonNull(wordRegion), operation.word, request.length());
    }
  }

  /** Notes a completion, and adds the operations that it finishes to {@code finished}. */
  void onSend(int tag, CompletionStatus status, Collection<Operation> finished) {
    keepalive.confirmed();
    // Those before it were not signalled, and would have been reported had they failed.
    while (posted.element().tag != tag) {
      finished.add(finish(CompletionStatus.SUCCESS));
    }
    (status == CompletionStatus.FLUSHED ? flushed : finished).add(finish(status));
  }

  private Operation finish(CompletionStatus status) {
    Operation operation = posted.remove();
    WorkRequest request = operation.request;
    operation.status = status;
    if (request.returnsValue()) {
      operation.value = words.getLong(operation.word);
    } else if (operation.staging != null
        && request.opcode == Opcode.READ
        && status == CompletionStatus.SUCCESS) {
      try {
        LocalRange.scatter(stagedBytes(operation), request.ranges);
      } catch (IllegalStateException takenAway) {
        operation.status = CompletionStatus.LOCAL_PROTECTION_ERROR;
      }
    }
    return operation;
  }

  /** The queue pair is gone: adds all that is unfinished to {@code finished}. */
  void flush(Collection<Operation> finished) {
    for (Collection<Operation> part : List.of(flushed, posted, waiting)) {
      finished.addAll(part);
      part.clear();
    }
  }

  void startKeepalive() {
    if (sendsKeepalives && !connection.isEnding()) {
      keepalive.start();
    }
  }

  @Override
  public boolean onTick(long tickNs) {
    return keepaliveInFlight || posted.isEmpty();
  }

  @Override
  public boolean awaitsCompletion() {
    return keepaliveInFlight;
  }

  @Override
  public boolean hasUnsignalled() {
    return false;
  }

  @Override
  public void probe() {
    keepaliveInFlight = true;
    // A keepalive that fails ends the connection, which reports why.
    WorkStream.ofOne(queues, WorkRequest.keepalive())
        .subscribe(done -> keepaliveInFlight = false, failure -> {});
  }
}
