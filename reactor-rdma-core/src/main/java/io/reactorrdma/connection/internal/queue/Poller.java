package io.reactorrdma.connection.internal.queue;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.FastThreadLocal;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.internal.loop.NoInline;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.CompletionSink;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Polls one loop's completion queues and hands each completion to its connection. Owned by that
 * loop.
 */
public final class Poller implements CompletionSink {
  private static final Logger log = LoggerFactory.getLogger(Poller.class);
  private static final FastThreadLocal<Poller> OF_THREAD = new FastThreadLocal<>();
  private static final int POLLS_PER_EVENT = 16;
  private static final int CONTINUATIONS_PER_TURN = 64;
  private static final int CATCH_UP_POLLS = 1024;

  /** Shared by the loop's connections: each posts what it has added before any other code runs. */
  public final WorkBatch batch = new WorkBatch();

  private final EventLoop loop;
  private final boolean driven;
  private final Runnable onEvent = this::onEvent;

  private final List<@Nullable Attachment> slots = new ArrayList<>();
  private final ArrayDeque<Long> freeBases = new ArrayDeque<>();
  private final Map<CompletionQueue, Integer> users = new HashMap<>();
  private final TreeMap<Long, Integer> spinWishesNs = new TreeMap<>();
  private final List<Attachment> touched = new ArrayList<>();
  private final Map<CompletionQueue, SharedReceives> sharedReceives = new HashMap<>();
  private CompletionQueue[] queues = {};
  private @Nullable CompletionQueue polling;
  private long spinNs;
  private boolean active;
  private boolean postedLast;
  private int continuations;
  private int lastCount;

  /** A connection's place in this poller. */
  public static final class Attachment {
    public final long base;
    private final CompletionHandler connection;
    private final CompletionQueue queue;
    private final int queuePair;
    private final long spinNs;
    private boolean touched;

    private Attachment(
        long base,
        CompletionHandler connection,
        CompletionQueue queue,
        int queuePair,
        long spinNs) {
      this.queuePair = queuePair;
      this.base = base;
      this.connection = connection;
      this.queue = queue;
      this.spinNs = spinNs;
    }
  }

  /** A driven poller is polled and armed by its loop's handler; any other does that on events. */
  public Poller(EventLoop loop, boolean driven) {
    this.loop = loop;
    this.driven = driven;
  }

  /** Returns the poller of the calling loop. */
  public static Poller of(EventLoop loop) {
    Poller poller = OF_THREAD.getIfExists();
    if (poller == null || poller.loop != loop) {
      poller = new Poller(loop, false);
      poller.adoptThread();
    }
    return poller;
  }

  public void adoptThread() {
    OF_THREAD.set(this);
  }

  public Attachment attach(
      CompletionHandler connection,
      CompletionQueue queue,
      int queuePair,
      @Nullable SharedGroup group,
      long wantedSpinNs)
      throws IOException {

    if (group != null) {
      group.receives.refillIfLow(batch);
    }
    if (freeBases.isEmpty()) {
      if (slots.size() == WorkIds.MAX_SLOTS) {
        throw new RdmaException(
            "An event loop holds at most " + WorkIds.MAX_SLOTS + " connections");
      }
      freeBases.add(WorkIds.base(slots.size(), 0));
      slots.add(null);
    }
    Attachment attachment =
        new Attachment(freeBases.remove(), connection, queue, queuePair, wantedSpinNs);
    if (group != null) {
      group.receives.byQueuePair.put(attachment.queuePair, attachment);
      sharedReceives.put(queue, group.receives);
    }
    slots.set(WorkIds.slot(attachment.base), attachment);
    changeSpinWish(wantedSpinNs, 1);
    if (count(users, queue, 1) == 1) {
      try {
        queues = users.keySet().toArray(new CompletionQueue[0]);
        queue.watch(onEvent);
        Loops.offer(loop, onEvent);
      } catch (Throwable e) {
        detach(attachment); // The caller destroys the queue, so it must never be polled.
        throw e;
      }
    }
    return attachment;
  }

  public void detach(Attachment attachment) {
    int slot = WorkIds.slot(attachment.base);
    slots.set(slot, null);
    freeBases.add(WorkIds.base(slot, (int) (attachment.base >>> 32) + 1));
    changeSpinWish(attachment.spinNs, -1);
    SharedReceives shared = sharedReceives.get(attachment.queue);
    if (shared != null) {
      shared.byQueuePair.remove(attachment.queuePair);
    }
    if (count(users, attachment.queue, -1) == 0) {
      sharedReceives.remove(attachment.queue);
      queues = users.keySet().toArray(new CompletionQueue[0]);
      attachment.queue.unwatch();
    }
  }

  public void changeSpinWish(long wishNs, int change) {
    count(spinWishesNs, wishNs, change);
    spinNs = spinWishesNs.isEmpty() ? 0 : spinWishesNs.lastKey();
  }

  private static <K> int count(Map<K, Integer> counts, K key, int change) {
    int count = counts.merge(key, change, Integer::sum);
    if (count == 0) {
      counts.remove(key);
    }
    return count;
  }

  public boolean hasQueues() {
    return queues.length > 0;
  }

  public long spinNs() {
    return spinNs;
  }

  /** Notes that something was posted, so that an answer is worth spinning for. */
  public void posted() {
    active = true;
    postedLast = true;
  }

  /** Notes that something has arrived, so that more is worth spinning for. */
  public void received() {
    active = true;
    postedLast = false;
  }

  /** Returns whether the last activity was a post that no completion led to. */
  public boolean postedLast() {
    return postedLast;
  }

  /** Returns whether anything was posted or completed since the last call. */
  public boolean takeActivity() {
    boolean was = active;
    active = false;
    return was;
  }

  /**
   * Polls every queue once, then lets each connection that had completions act on them together.
   */
  public int poll() {
    NoInline.call(Poller::pollQueues, this);
    return lastCount;
  }

  private void pollQueues() {
    int count = 0;
    for (CompletionQueue queue : queues) {
      try {
        polling = queue;
        int polled = queue.poll(this);
        count += polled;
        SharedReceives shared = polled == 0 ? null : sharedReceives.get(queue);
        if (shared != null) {
          shared.refillIfLow(batch);
        }
      } catch (Throwable e) {
        broken(queue, e);
        count++;
        break; // That ran handlers, which may have closed the other queues too.
      }
    }
    polling = null; // A closed queue may still lead to its connections, and so to their handlers.
    if (count > 0) {
      actOnCompletions();
    }
    lastCount = count;
  }

  private void actOnCompletions() {
    for (int i = 0; i < touched.size(); i++) {
      Attachment attachment = touched.get(i);
      attachment.touched = false;
      try {
        NoInline.call(CompletionHandler::afterCompletions, attachment.connection);
      } catch (Throwable e) {
        attachment.connection.abort(new RdmaException("Cannot handle completions: " + e, e));
        log.error("Closing a connection whose completions could not be handled", e);
      }
    }
    touched.clear();
    received();
  }

  @Override
  public void onCompletion(
      long id, CompletionStatus status, Opcode arrival, int length, int immediate, int queuePair) {
    Attachment attachment = ownerOf(id, queuePair);
    if (attachment == null) {
      return;
    }
    if (!attachment.touched) {
      attachment.touched = true;
      touched.add(attachment);
    }
    attachment.connection.completed(id, status, arrival, length, immediate);
  }

  private @Nullable Attachment ownerOf(long id, int queuePair) {
    if (WorkIds.baseOf(id) == WorkIds.SHARED) {
      SharedReceives shared = requireNonNull(sharedReceives.get(polling));
      shared.used(WorkIds.tag(id));
      return shared.byQueuePair.get(queuePair);
    }
    int slot = WorkIds.slot(id);
    Attachment attachment = slot < slots.size() ? slots.get(slot) : null;
    return attachment != null && attachment.base == WorkIds.baseOf(id) ? attachment : null;
  }

  /** Polls until what is in the queues now has been handled. Not from inside a poll. */
  public void catchUp() {
    for (int i = 0; i < CATCH_UP_POLLS && poll() >= CompletionQueue.POLL_BATCH; i++) {}
  }

  public void arm() {
    for (CompletionQueue queue : queues) {
      try {
        queue.arm();
      } catch (Throwable e) {
        broken(queue, e);
        arm();
        return;
      }
    }
  }

  private void broken(CompletionQueue queue, Throwable failure) {
    IOException cause =
        failure instanceof IOException io
            ? io
            : new RdmaException("Cannot poll for completions: " + failure, failure);
    for (int slot = 0; slot < slots.size(); slot++) {
      Attachment attachment = slots.get(slot);
      if (attachment != null && attachment.queue == queue) {
        attachment.connection.abort(cause);
      }
    }
  }

  private void onEvent() {
    if (driven) {
      poll();
      return;
    }
    for (int i = 0; i < POLLS_PER_EVENT; i++) {
      if (poll() == 0) {
        arm();
        if (poll() == 0) {
          return;
        }
      }
    }
    // There is more, but the loop's other tasks come first. So now and then do its sockets and
    // timers, which Netty looks at only when no task is queued.
    if (++continuations % CONTINUATIONS_PER_TURN == 0 && !loop.isShuttingDown()) {
      loop.schedule(onEvent, 0, TimeUnit.NANOSECONDS);
    } else {
      Loops.offer(loop, onEvent);
    }
  }
}
