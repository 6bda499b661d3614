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
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A completion queue. Owned by its I/O loop.
 *
 * <p>A poll scans only the queue pairs that have been busy lately, so idle ones cost nothing. A
 * queue pair asks its peer for a wake-up whenever it is not scanned or this queue is armed.
 */
public final class ShmCompletionQueue implements CompletionQueue {
  // Idle queue pairs are swept out after both of these, or on arming after that time.
  private static final int POLLS_BETWEEN_SWEEPS = 256;
  private static final int SCANS_BETWEEN_SWEEPS = 1 << 16;
  private static final long NS_BETWEEN_SWEEPS = TimeUnit.MILLISECONDS.toNanos(100);

  /**
   * So few cost next to nothing to scan, and sparse messages then need no wake-up while spinning.
   */
  private static final int ALWAYS_SCANNED = 4;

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

  final ArmSequence peersArmings = new ArmSequence();
  final EventLoop loop;

  private final AbstractProvider provider;
  private final ArrayDeque<Entry> entries = new ArrayDeque<>();
  private final ArrayDeque<Entry> spare = new ArrayDeque<>();
  private final List<ShmQueuePair> scanned = new ArrayList<>();
  private final Runnable raise = this::raise;

  private volatile int capacity;
  private @Nullable Runnable onEvent;
  private boolean armed;
  private boolean overrun;
  private int waiting;
  private int nextToScan;
  private int polls;
  private long sweptNs = System.nanoTime();

  public ShmCompletionQueue(AbstractProvider provider, EventLoop loop, int capacity) {
    this.provider = provider;
    this.loop = loop;
    this.capacity = capacity;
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
  }

  @Override
  public void unwatch() {
    onEvent = null;
  }

  @Override
  public void arm() {
    if (!armed) {
      if (scanned.size() > ALWAYS_SCANNED && System.nanoTime() - sweptNs > NS_BETWEEN_SWEEPS) {
        dropIdle();
      }
      setArmed(true);
    }
  }

  private void setArmed(boolean armed) {
    this.armed = armed;
    int arming = armed ? ArmSequence.next() : ArmSequence.AWAKE;
    for (int i = 0; i < scanned.size(); i++) {
      scanned.get(i).wantWakeUp(arming);
    }
  }

  /** Fires now if armed: the peer has woken {@code queuePair}. */
  void woken(ShmQueuePair queuePair) {
    scan(queuePair);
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

  void scan(ShmQueuePair queuePair) {
    queuePair.busy = true;
    if (!queuePair.scanned) {
      queuePair.scanned = true;
      scanned.add(queuePair);
      if (!armed) {
        queuePair.wantWakeUp(ArmSequence.AWAKE);
      }
    }
  }

  void forget(ShmQueuePair queuePair) {
    scanned.remove(queuePair);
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
    if (scanned.size() > ALWAYS_SCANNED
        && ++polls >= POLLS_BETWEEN_SWEEPS
        && (long) polls * scanned.size() >= SCANS_BETWEEN_SWEEPS) {
      dropIdle();
    }
    // Under a backlog, scanning on every poll would cost more than the batch that it returns.
    for (int left = entries.size() < POLL_BATCH ? scanned.size() : 0;
        left > 0 && entries.size() < MAX_HARVESTED;
        left--) {
      nextToScan = nextToScan < scanned.size() ? nextToScan : 0;
      ShmQueuePair queuePair = scanned.get(nextToScan++);
      if (queuePair.harvest()) {
        queuePair.busy = true;
      }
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

  private void dropIdle() {
    polls = 0;
    sweptNs = System.nanoTime();
    int kept = 0;
    for (int i = 0; i < scanned.size(); i++) {
      ShmQueuePair queuePair = scanned.get(i);
      if (!hasGoneIdle(queuePair)) {
        scanned.set(kept++, queuePair);
      }
    }
    scanned.subList(kept, scanned.size()).clear();
  }

  private boolean hasGoneIdle(ShmQueuePair queuePair) {
    if (queuePair.busy) {
      queuePair.busy = false;
      return false;
    }
    queuePair.wantWakeUp(ArmSequence.UNWATCHED);
    queuePair.scanned = queuePair.harvest();
    return !queuePair.scanned;
  }

  @Override
  public void close() {
    provider.tracker().closed(ResourceTracker.Kind.COMPLETION_QUEUE);
  }
}
