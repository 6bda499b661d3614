package io.reactorrdma.endpoint;

import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.budget.Lease;
import io.reactorrdma.endpoint.internal.LocalRange;
import io.reactorrdma.endpoint.internal.MessageBuffers;
import io.reactorrdma.endpoint.internal.Staging;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Opcode;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * An endpoint's receives. It gives the peer's messages, in order, to the receives that have not
 * been cancelled, in order. Owned by the endpoint's loop.
 *
 * <p>Usually a message lands in the buffer of the receive that gets it. But a posted receive cannot
 * be recalled, so a cancel shifts that pairing. Then every posted receive is marked as abandoned,
 * and those that are still wanted queue up again. Each of the first in that queue becomes an heir:
 * it is not posted, and gets a copy of what an abandoned receive catches. A message with no heir is
 * kept until one comes. So the messages to come are, in order:
 *
 * <pre>
 * kept messages, abandoned receives | receives posted for themselves
 * \---------- for the heirs --------/
 * </pre>
 *
 * <p>Nothing is posted while the left part lacks an heir, so all three together never number more
 * than the queue depth.
 */
final class ReceiveQueue {
  /** The context is that of the subscriber who cancelled, and holds its discard hook. */
  private record Kept(ReceivedMessage message, Context context) {}

  private final WorkQueues queues;
  private final RcConnection connection;

  /** Bounded by the streams, each of which has at most a queue's depth unfinished. */
  private final ArrayDeque<Operation> waiting = new ArrayDeque<>();

  private final ArrayDeque<Operation> heirs = new ArrayDeque<>();
  private final ArrayDeque<Kept> kept = new ArrayDeque<>();

  /** Posted and not yet reported. The abandoned ones come first. */
  private final ArrayDeque<Operation> posted = new ArrayDeque<>();

  /** The last of {@link #posted}: those whose completions have not been polled. */
  private final ArrayDeque<Operation> inDevice = new ArrayDeque<>();

  private int abandoned;
  private int nextTag;
  private boolean cancelled;
  private volatile boolean cancelAnnounced;
  private @Nullable MessageBuffers buffers;
  private boolean registering;

  ReceiveQueue(WorkQueues queues) {
    this.queues = queues;
    this.connection = queues.connection;
  }

  void add(Operation receive) {
    waiting.add(receive);
    if (hasKept() || queues.isClosed()) {
      queues.reportSoon();
    }
  }

  /** Says that a stream with unfinished receives is over. */
  void onCancel() {
    cancelled = true;
    queues.reportSoon();
  }

  /**
   * Any thread: says that some stream has been cancelled. A retry can reach the loop before that
   * stream's {@link #onCancel} does, and must not post the same buffer a second time.
   */
  void announceCancel() {
    cancelAnnounced = true;
  }

  boolean hasKept() {
    return !kept.isEmpty();
  }

  void post() {
    if (cancelAnnounced) {
      cancelAnnounced = false;
      if (heirs.stream().anyMatch(heir -> heir.stream.isOver())
          || posted.stream().anyMatch(own -> !own.abandoned && own.stream.isOver())) {
        onCancel();
      }
    }
    if (cancelled) {
      return; // A new receive may name a cancelled one's buffer. The report that is due will post.
    }
    findHeirs();
    boolean any = false;
    while (!waiting.isEmpty() && posted.size() + kept.size() < queues.depth) {
      Operation next = waiting.element();
      if (next.stream.isOver() || !findBuffer(next)) {
        break;
      }
      waiting.remove();
      posted.add(next);
      inDevice.add(next);
      int tag = nextTag++ & RcConnection.TAG_MASK;
      Staging staging = next.staging;
      if (staging == null) {
        LocalRange.putIn(connection.poster().addReceive(tag), next.request.ranges, next.length);
      } else {
        connection.poster().addReceive(tag, staging.region(), staging.offset(), next.length);
      }
      any = true;
    }
    if (any) {
      connection.poster().postReceives();
    }
  }

  private void findHeirs() {
    while (heirs.size() < kept.size() + abandoned && !waiting.isEmpty()) {
      heirs.add(waiting.remove());
    }
  }

  /** Returns whether the receive has a buffer that it can be posted with now. */
  private boolean findBuffer(Operation receive) {
    WorkRequest request = receive.request;
    if (!request.ranges.isEmpty()) {
      return abandoned == 0
          || posted.stream()
              .limit(abandoned)
              .noneMatch(
                  other ->
                      other.request.ranges.stream()
                          .anyMatch(range -> range.overlaps(request.ranges)));
    }
    if (buffers != null && buffers.bufferLength >= request.length()) {
      receive.staging = buffers.take();
    } else if (!registering) {
      registering = true;
      connection
          .registrar()
          .allocate(MessageBuffers.spec(request.length(), queues.depth))
          .whenComplete(
              (lease, failure) -> connection.later(() -> onRegistered(receive, lease, failure)));
    }
    return receive.staging != null;
  }

  private void onRegistered(Operation asker, Lease lease, @Nullable Throwable failure) {
    registering = false;
    if (failure == null) {
      if (buffers != null) {
        buffers.close();
      }
      buffers = new MessageBuffers(lease, asker.request.length(), queues.depth);
    } else if (!connection.isEnding()) {
      asker.stream.refuse(failure);
    }
    queues.post();
  }

  /** Notes a completion, and returns its receive. */
  Operation onReceive(CompletionStatus status, Opcode arrival, int length, int immediate) {
    Operation receive = inDevice.remove();
    receive.received(status, arrival, length, immediate);
    return receive;
  }

  /** Gives out what has arrived or been kept, for as long as there is a receive to take it. */
  void deliver() {
    while (true) {
      findHeirs();
      Operation first = posted.peek();
      Operation taker = heirs.isEmpty() && abandoned == 0 ? first : heirs.peek();
      if (cancelled || (taker != null && taker.stream.isOver())) {
        pairAgain();
      } else if (hasKept() && !heirs.isEmpty()) {
        inherit(heirs.remove(), kept.remove());
      } else if (first == null || !first.arrived) {
        return;
      } else if (first.abandoned) {
        abandoned--;
        takeAbandoned(posted.remove());
      } else {
        complete(posted.remove());
      }
    }
  }

  private void pairAgain() {
    cancelled = false;
    List<Operation> unfinished = new ArrayList<>(heirs);
    heirs.clear();
    for (Operation receive : posted) {
      if (!receive.abandoned) {
        receive.abandoned = true;
        abandoned++;
        unfinished.add(receive.duplicate());
      }
    }
    unfinished.addAll(waiting);
    waiting.clear();
    List<Operation> unwanted = new ArrayList<>();
    unfinished.forEach(receive -> (receive.stream.isOver() ? unwanted : waiting).add(receive));
    // Last, because a discard hook may add receives.
    unwanted.forEach(Operation::drop);
  }

  /** Reports a receive whose outcome is in its own buffer. */
  private void complete(Operation receive) {
    if (receive.status != CompletionStatus.SUCCESS) {
      queues.fail(receive);
      return;
    }
    if (receive.staging == null) {
      if (!queues.emit(receive, receive.completion())) {
        rescue(receive, this::putBack);
      }
    } else {
      Kept copy = copyOut(receive);
      if (!queues.emit(receive, copy.message())) {
        putBack(copy);
      }
    }
    receive.release();
  }

  private void takeAbandoned(Operation receive) {
    Operation heir = heirs.peek();
    boolean succeeded = receive.status == CompletionStatus.SUCCESS;
    if (heir != null && (!succeeded || receive.hasLandedIn(heir.request))) {
      heirs.remove();
      heir.received(receive.status, receive.arrival, receive.length, receive.value);
      receive.release();
      complete(heir);
      return;
    }
    if (succeeded) {
      rescue(receive, kept::add);
    }
    receive.release();
  }

  private void inherit(Operation heir, Kept next) {
    ReceivedMessage message = next.message();
    WorkRequest request = heir.request;
    try {
      copyIn(message, request);
    } catch (RdmaException | IllegalStateException e) {
      putBack(next);
      heir.stream.refuse(e);
      heir.drop();
      return;
    }
    Object result =
        request.ranges.isEmpty()
            ? message
            : new Completion(request, message.length, message.arrival, message.value);
    if (!queues.emit(heir, result)) {
      putBack(next);
    }
    heir.release();
  }

  /**
   * Puts the message in the request's buffers, if it has any, where the device cannot overwrite it.
   *
   * @throws RdmaException if this request cannot take the message
   * @throws IllegalStateException if the owner of the request's memory has taken it away
   */
  private void copyIn(ReceivedMessage message, WorkRequest request) throws RdmaException {
    if (message.bytes.length > request.length()) {
      throw new RdmaException(
          "A cancelled receive caught a message of %d bytes, and this one has room for %d. The message waits for a longer receive"
              .formatted(message.length, request.length()));
    }
    List<LocalRange> needed = LocalRange.first(request.ranges, message.bytes.length);
    // From the last, so that a buffer that was posted twice keeps its shadow until the end.
    for (Iterator<Operation> each = posted.descendingIterator(); each.hasNext(); ) {
      Operation other = each.next();
      if (other.abandoned) {
        other.shadow(needed);
      }
    }
    LocalRange.scatter(ByteBuffer.wrap(message.bytes), needed);
  }

  private void putBack(Kept message) {
    kept.addFirst(message);
    cancelled = true;
  }

  /**
   * Copies out a message that its own receive will not report. If it cannot, the stream has a gap.
   */
  private void rescue(Operation receive, Consumer<Kept> keeper) {
    try {
      keeper.accept(copyOut(receive));
    } catch (IllegalStateException e) {
      connection.end(
          new RdmaException("A cancelled receive's message is lost. " + e.getMessage(), e));
    }
  }

  private static Kept copyOut(Operation receive) {
    return new Kept(receive.copyOut(), receive.stream.currentContext());
  }

  /** The queue pair is gone: gives out what is kept, and flushes the receives that are left. */
  void flush() {
    if (!posted.isEmpty()) {
      pairAgain();
      inDevice.clear();
      // What stays is a completion that tells what went wrong, and came after some that it flushed.
      for (int left = posted.size(); left > 0; left--) {
        Operation receive = posted.remove();
        if (receive.arrived) {
          posted.add(receive);
        } else {
          abandoned--;
          receive.release();
        }
      }
    }
    deliver();
    while (!hasKept() && !waiting.isEmpty()) {
      queues.fail(waiting.remove());
    }
  }

  /** Passes the kept messages to the discard hooks, since no receive can follow. */
  void discardKept() {
    for (Kept next; (next = kept.poll()) != null; ) {
      Operators.onDiscard(next.message(), next.context());
    }
  }
}
