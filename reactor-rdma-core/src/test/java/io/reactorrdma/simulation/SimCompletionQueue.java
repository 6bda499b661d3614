package io.reactorrdma.simulation;

import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.CompletionSink;
import io.reactorrdma.verbs.internal.Opcode;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * A simulated completion queue: one-shot arming, short polls, and events with nothing behind them.
 */
final class SimCompletionQueue extends Handle implements CompletionQueue {
  /** {@code onPolled} frees the slots that the request held. */
  record Entry(
      long id,
      CompletionStatus status,
      Opcode arrival,
      int length,
      int immediate,
      int queuePair,
      Runnable onPolled) {}

  final SimLoop loop;
  private final Queue<Entry> entries = new ArrayDeque<>();
  private int capacity;
  private int emptyWakeUpsLeft;
  private Runnable onEvent;
  private boolean armed;

  SimCompletionQueue(SimProvider provider, SimLoop loop, int capacity) {
    super(provider, ResourceTracker.Kind.COMPLETION_QUEUE);
    this.loop = loop;
    this.capacity = capacity;
    emptyWakeUpsLeft = world.oneOf(0, 0, 3, 20);
  }

  void add(Entry entry) {
    world.check(!closed, "a completion queue was freed before its queue pair");
    entries.add(entry);
    world.note(Situation.COMPLETION_WHILE_ASLEEP, armed && loop.isAsleep());
    world.check(entries.size() <= capacity, "a completion queue overran");
    fireIfArmed();
  }

  boolean holdsDataFor(int queuePair) {
    return entries.stream()
        .anyMatch(
            entry -> entry.queuePair == queuePair && entry.arrival == Opcode.WRITE_WITH_IMMEDIATE);
  }

  private void fireIfArmed() {
    if (armed) {
      armed = false;
      loop.raise(
          () -> {
            if (onEvent != null) {
              onEvent.run();
            }
          });
    }
  }

  @Override
  public boolean grow(int size) {
    useOn(provider.control());
    boolean grows = !provider.capabilities().pinsQueues();
    capacity = grows ? size : capacity;
    return grows;
  }

  @Override
  public void watch(Runnable handler) {
    useOn(loop);
    onEvent = handler;
  }

  @Override
  public void unwatch() {
    useOn(loop);
    onEvent = null;
  }

  @Override
  public void arm() throws IOException {
    useOn(loop);
    provider.dataStep("arm");
    boolean wasEmpty = entries.isEmpty();
    world.letDevicesAct();
    world.note(Situation.COMPLETION_BETWEEN_POLL_AND_ARM, !armed && wasEmpty && !entries.isEmpty());
    armed = true;
    if (emptyWakeUpsLeft > 0 && world.oneIn(4)) {
      emptyWakeUpsLeft--;
      world.note(Situation.EMPTY_WAKE_UP, entries.isEmpty());
      fireIfArmed();
    }
  }

  @Override
  public int poll(CompletionSink sink) throws IOException {
    useOn(loop);
    provider.dataStep("poll");
    boolean wasArmed = armed;
    int count = Math.min(entries.size(), POLL_BATCH);
    for (int i = 0; i < count; i++) {
      Entry entry = entries.remove();
      entry.onPolled.run();
      sink.onCompletion(
          entry.id, entry.status, entry.arrival, entry.length, entry.immediate, entry.queuePair);
    }
    world.letDevicesAct();
    world.note(
        Situation.COMPLETION_BETWEEN_LAST_POLL_AND_SLEEP,
        wasArmed && count == 0 && !entries.isEmpty());
    return count;
  }

  @Override
  public void close() {
    world.check(onEvent == null, "a completion queue was freed while its loop watched it");
    free();
  }
}
