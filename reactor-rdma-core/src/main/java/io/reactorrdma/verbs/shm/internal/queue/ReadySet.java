package io.reactorrdma.verbs.shm.internal.queue;

import io.netty.channel.EventLoop;
import io.reactorrdma.internal.loop.DescriptorWatch;
import io.reactorrdma.internal.loop.IoHandlers;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.internal.memory.ProcessLimit;
import io.reactorrdma.verbs.shm.internal.file.ShmFolder;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The queue pairs of a completion queue whose peers have said that they have news. A peer says so
 * on the connection's socket or, once it has mapped one, in the queue's {@link ReadyFile}. Owned by
 * the queue's loop, but where a method says not.
 */
final class ReadySet {
  private static final Logger log = LoggerFactory.getLogger(ReadySet.class);

  /** Making the file costs about as much as this many wake-ups, so brief connections go without. */
  private static final int WAKE_UPS_BEFORE_FILE = 16;

  private final EventLoop loop;
  private final EventLoop control;
  private final Runnable onWakeUp;
  private final ArrayDeque<ShmQueuePair> ready = new ArrayDeque<>();
  private final BitSet usedSlots = new BitSet();
  private final IntConsumer onMark = this::onMark;
  private @Nullable ShmQueuePair[] slots = {};
  private @Nullable ReadyFile file;
  private @Nullable DescriptorWatch watch;
  private int number;
  private int arming;
  private long socketWakeUps;
  private boolean listening;

  // The control thread's.
  private @Nullable ReadyFile made;
  private boolean closed;

  ReadySet(EventLoop loop, EventLoop control, Runnable onWakeUp) {
    this.loop = loop;
    this.control = control;
    this.onWakeUp = onWakeUp;
  }

  /** Takes a wake-up that came on a socket, and offers its peer the file for the next. */
  void addFromSocket(ShmQueuePair queuePair) {
    add(queuePair);
    if (++socketWakeUps == WAKE_UPS_BEFORE_FILE) {
      Loops.offer(control, () -> makeFile(queuePair.domain.folder));
    }
    if (file != null && queuePair.readySlot < 0 && usedSlots.nextClearBit(0) < slots.length) {
      queuePair.readySlot = usedSlots.nextClearBit(0);
      usedSlots.set(queuePair.readySlot);
      slots[queuePair.readySlot] = queuePair;
      queuePair.offerReadyFile(number);
    }
  }

  private void makeFile(ShmFolder folder) {
    if (closed || !ProcessLimit.MAPPINGS.hasRoom(1)) {
      return;
    }
    try {
      int newNumber = folder.newNumber();
      ReadyFile newFile = ReadyFile.create(folder.queueFile(folder.name(), newNumber));
      made = newFile;
      Loops.offer(loop, () -> install(newFile, newNumber));
    } catch (IOException e) {
      log.debug("Peers go on waking an shm loop through their sockets", e);
    }
  }

  private void install(ReadyFile newFile, int newNumber) {
    file = newFile;
    number = newNumber;
    slots = new ShmQueuePair[ReadyFile.SLOTS];
    if (listening) {
      listen();
      onWakeUp.run(); // The queue's next arming is then in the file too.
    }
  }

  void listen() {
    listening = true;
    if (file != null && file.pipe != null) {
      watch = file.pipe.watch(IoHandlers.watcher(loop, control), () -> Loops.run(loop, onWakeUp));
    }
  }

  void stopListening() {
    listening = false;
    if (watch != null) {
      watch.close();
      watch = null;
    }
  }

  void setArmed(boolean armed) {
    if (file != null) {
      file.arm(armed ? ++arming | Integer.MIN_VALUE : ReadyFile.AWAKE);
    }
  }

  /** Adds the queue pairs that have been marked in the file. */
  void collect() {
    if (file != null) {
      file.takeMarks(onMark);
    }
  }

  private void onMark(int slot) {
    ShmQueuePair queuePair = slots[slot];
    if (queuePair != null) {
      add(queuePair);
    }
  }

  private void add(ShmQueuePair queuePair) {
    if (!queuePair.ready) {
      queuePair.ready = true;
      ready.add(queuePair);
    }
  }

  @Nullable ShmQueuePair poll() {
    ShmQueuePair queuePair = ready.poll();
    if (queuePair != null) {
      queuePair.ready = false;
    }
    return queuePair;
  }

  void forget(ShmQueuePair queuePair) {
    if (queuePair.ready) {
      ready.remove(queuePair);
    }
    if (queuePair.readySlot >= 0) {
      usedSlots.clear(queuePair.readySlot);
      slots[queuePair.readySlot] = null;
      queuePair.readySlot = -1;
    }
  }

  /** Control thread. */
  void close() {
    closed = true;
    if (made != null) {
      made.close();
    }
  }
}
