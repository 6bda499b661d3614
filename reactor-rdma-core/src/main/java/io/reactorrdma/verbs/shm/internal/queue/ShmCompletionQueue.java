package io.reactorrdma.verbs.shm.internal.queue;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.AbstractProvider;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.CompletionSink;
import io.reactorrdma.verbs.internal.Opcode;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A completion queue. Owned by its I/O loop.
 *
 * <p>A poll scans only the few queue pairs that were busy lately. Each of the others has asked its
 * peer to put it in the {@link ReadySet}, so idle ones cost nothing. Arming asks that for all.
 */
public final class ShmCompletionQueue implements CompletionQueue {
  private static final int MOST_SCANNED = 32;

  /** So few cost next to nothing to arm, and a busy loop then need not look at their sockets. */
  private static final int MOST_KEPT = 8;

  /**
   * Queue pairs are harvested only until this many entries wait, and no more are kept for reuse.
   */
  private static final int MAX_HARVESTED = 4096;

  private static final class Entry {
    @Nullable ShmQueuePair queuePair;
    long id;
    CompletionStatus status = CompletionStatus.SUCCESS;
    Opcode arrival = Opcode.SEND;
    int length;
    int immediate;
    boolean send;
    int sendsCompleted;

    /** How many completions this stands for. */
    int count;
  }

  final EventLoop loop;

  private final AbstractProvider provider;
  private final ArrayDeque<Entry> entries = new ArrayDeque<>();
  private final ArrayDeque<Entry> spare = new ArrayDeque<>();
  private final List<ShmQueuePair> scanned = new ArrayList<>();
  private final ReadySet ready;
  private final Runnable raise = this::raise;

  private volatile int capacity;
  private @Nullable Runnable onEvent;
  private boolean armed;
  private boolean overrun;
  private int waiting;
  private int nextToDrop;

  public ShmCompletionQueue(AbstractProvider provider, EventLoop loop, int capacity) {
    this.provider = provider;
    this.loop = loop;
    this.capacity = capacity;
    this.ready = new ReadySet(loop, provider.control(), this::fire);
    provider.tracker().opened(ResourceTracker.Kind.COMPLETION_QUEUE);
  }

  @Override
  public boolean grow(int entries) {
    capacity = entries;
    return true;
  }

  @Override
  public void watch(Runnable onEvent) {
    this.onEvent = onEvent;
    ready.listen();
  }

  @Override
  public void unwatch() {
    onEvent = null;
    ready.stopListening();
  }

  @Override
  public void arm() {
    while (scanned.size() > MOST_KEPT) {
      drop(scanned.remove(scanned.size() - 1));
    }
    for (int i = 0; i < scanned.size(); i++) {
      scanned.get(i).wantNews(true);
    }
    if (!armed) {
      setArmed(true);
    }
  }

  private void setArmed(boolean armed) {
    this.armed = armed;
    ready.setArmed(armed);
  }

  /** The peer has woken {@code queuePair} through its socket. */
  void woken(ShmQueuePair queuePair) {
    ready.addFromSocket(queuePair);
    fire();
  }

  private void fire() {
    if (armed) {
      setArmed(false);
      raise();
    }
  }

  /** Fires if armed, but not from inside the call that made the completion. */
  void fireLater() {
    if (armed) {
      setArmed(false);
      Loops.offer(loop, raise);
    }
  }

  private void raise() {
    if (onEvent != null) {
      onEvent.run();
    }
  }

  /** An armed queue takes on no more, since a scan raises no event. */
  void scanIfAwake(ShmQueuePair queuePair) {
    if (armed || queuePair.scanned) {
      return;
    }
    queuePair.scanned = true;
    queuePair.wantNews(false);
    if (scanned.size() < MOST_SCANNED) {
      scanned.add(queuePair);
    } else {
      nextToDrop = (nextToDrop + 1) % MOST_SCANNED;
      drop(scanned.set(nextToDrop, queuePair));
    }
  }

  private static void drop(ShmQueuePair queuePair) {
    queuePair.scanned = false;
    queuePair.wantNews(true);
    queuePair.harvest();
  }

  void forget(ShmQueuePair queuePair) {
    scanned.remove(queuePair);
    ready.forget(queuePair);
    fireLater(); // The one wake-up of this arming may have been on its socket.
  }

  void addSend(ShmQueuePair queuePair, long id, CompletionStatus status, int sendsCompleted) {
    Entry entry = add(queuePair, id, status, 1);
    entry.send = true;
    entry.sendsCompleted = sendsCompleted;
    fireLater();
  }

  void addReceive(ShmQueuePair queuePair, long id, Outcome outcome, int length, int immediate) {
    Entry entry = add(queuePair, id, outcome.status, 1);
    entry.arrival = outcome.arrival;
    entry.length = length;
    entry.immediate = immediate;
  }

  /**
   * Adds the completions of a queue pair's next receives, all flushed, as one entry. A channel has
   * over a thousand, and thousands of channels can end together.
   */
  void addFlushedReceives(ShmQueuePair queuePair, int count) {
    Entry entry = add(queuePair, 0, CompletionStatus.FLUSHED, count);
    entry.arrival = Opcode.SEND;
    entry.length = 0;
    entry.immediate = 0;
  }

  private Entry add(ShmQueuePair queuePair, long id, CompletionStatus status, int count) {
    Entry entry = spare.isEmpty() ? new Entry() : spare.removeLast();
    entry.queuePair = queuePair;
    entry.id = id;
    entry.status = status;
    entry.send = false;
    entry.count = count;
    if (count <= capacity - waiting) {
      waiting += count;
      entries.add(entry);
    } else if (!overrun) {
      overrun = true;
      provider.published.publish(
          new DeviceEvent(DeviceEvent.Type.QUEUE_ERROR, "shm", "a completion queue overran"));
    }
    return entry;
  }

  @Override
  public int poll(CompletionSink sink) throws IOException {
    // Under a backlog, looking on every poll would cost more than the batch that it returns.
    if (entries.size() < POLL_BATCH) {
      harvest();
    }
    if (overrun) {
      throw new RdmaException("The completion queue overran its " + capacity + " entries");
    }
    int count = Math.min(waiting, POLL_BATCH);
    waiting -= count;
    for (int i = 0; i < count; i++) {
      report(entries.element(), sink);
    }
    return count;
  }

  private void harvest() {
    for (int i = 0; i < scanned.size(); i++) {
      scanned.get(i).harvest();
    }
    ready.collect();
    for (ShmQueuePair next; entries.size() < MAX_HARVESTED && (next = ready.poll()) != null; ) {
      scanIfAwake(next);
      if (next.scanned) {
        next.harvest();
      } else {
        drop(next);
      }
    }
  }

  private void report(Entry entry, CompletionSink sink) {
    ShmQueuePair queuePair = requireNonNull(entry.queuePair);
    long id = entry.id;
    if (entry.send) {
      queuePair.sendPolled(entry.sendsCompleted);
    } else {
      id = queuePair.receivePolled(id);
    }
    sink.onCompletion(
        id, entry.status, entry.arrival, entry.length, entry.immediate, queuePair.number());
    if (--entry.count == 0) {
      entries.remove();
      entry.queuePair = null;
      if (spare.size() < MAX_HARVESTED) {
        spare.add(entry);
      }
    }
  }

  @Override
  public void close() {
    ready.close();
    provider.tracker().closed(ResourceTracker.Kind.COMPLETION_QUEUE);
  }
}
