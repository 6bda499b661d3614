package io.reactorrdma.connection.internal.queue;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.reactorrdma.connection.ConnectionSettings;
import io.reactorrdma.connection.internal.budget.PinnedBudget;
import io.reactorrdma.connection.internal.budget.QueueMemory;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.Device;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Room for one queue pair in a completion queue. A loop's queue pairs share as few queues as will
 * hold them. When those are full and cannot grow, the next is twice as large as the largest. A
 * queue goes with its last user. Used on control threads.
 */
public final class QueueReservation {
  private static final int ANY_VECTOR = -1;

  private static final class Shared {
    final CompletionQueue queue;
    final int vector;
    final Runnable refund;
    int users;
    int capacity;
    int reserved;

    Shared(CompletionQueue queue, int capacity, int vector, Runnable refund) {
      this.queue = queue;
      this.capacity = capacity;
      this.vector = vector;
      this.refund = refund;
    }

    boolean makeRoom(int entries, int limit) {
      long needed = (long) reserved + entries;
      if (needed > capacity && needed <= limit) {
        int doubled = (int) Math.min(limit, Math.max(needed, 2L * capacity));
        capacity = queue.grow(doubled) ? doubled : capacity;
      }
      return needed <= capacity;
    }
  }

  // The keys are lists, not records: on Java 17, a record's hashCode keeps its class loaded.
  // Each value is used only by the control thread of its device's provider.
  private static final Map<List<?>, List<Shared>> QUEUES = new ConcurrentHashMap<>();

  private final List<?> key;
  private final Shared shared;
  private final int entries;

  private QueueReservation(List<?> key, Shared shared, int entries) {
    this.key = key;
    this.shared = shared;
    this.entries = entries;
    shared.reserved += entries;
    shared.users++;
  }

  public static QueueReservation reserve(
      EventLoop loop,
      Device device,
      ConnectionSettings settings,
      PinnedBudget budget,
      @Nullable SharedGroup group,
      int entries)
      throws IOException {
    Capabilities capabilities = device.capabilities();
    int wanted = settings.spreadsCompletionVectors() ? ANY_VECTOR : settings.completionVector();
    List<?> key = Arrays.asList(device, loop, wanted, group);
    List<Shared> siblings = QUEUES.getOrDefault(key, List.of());
    for (Shared shared : siblings) {
      if (shared.makeRoom(entries, capabilities.maxCompletions())) {
        return new QueueReservation(key, shared, entries);
      }
    }
    // Any of a group's receives can complete on any of its queues.
    int common = group == null ? 0 : SharedGroup.RECEIVES;
    int capacity = nextCapacity(capabilities, budget, siblings, common + entries);
    int vector =
        wanted != ANY_VECTOR
            ? wanted
            : siblings.isEmpty() ? leastUsedVector(device) : siblings.get(0).vector;
    long cost = QueueMemory.ofCompletionQueue(capabilities, capacity);
    CompletionQueue queue =
        budget.charge(cost, () -> device.createCompletionQueue(loop, capacity, vector));
    Shared shared = new Shared(queue, capacity, vector, () -> budget.refund(cost));
    shared.reserved = common;
    QUEUES.computeIfAbsent(key, unused -> new ArrayList<>()).add(shared);
    return new QueueReservation(key, shared, entries);
  }

  private static int nextCapacity(
      Capabilities device, PinnedBudget budget, List<Shared> siblings, int least)
      throws RdmaException {
    if (least > device.maxCompletions()) {
      throw new RdmaException(
          "The device's completion queues hold %d entries, not %d. Lower queueDepth"
              .formatted(device.maxCompletions(), least));
    }
    long largest = siblings.stream().mapToLong(shared -> shared.capacity).max().orElse(0);
    long roomy = QueueMemory.completionsForTheSameMemory(Math.max(least, 2 * largest));
    int capacity = (int) Math.min(roomy, device.maxCompletions());
    return budget.hasRoom(QueueMemory.ofCompletionQueue(device, capacity)) ? capacity : least;
  }

  /** Each vector is an interrupt, so loops that share none are woken by different processors. */
  private static int leastUsedVector(Device device) {
    int[] loops = new int[Math.max(1, device.capabilities().completionVectors())];
    QUEUES.forEach(
        (key, queues) -> {
          if (device.equals(key.get(0))) {
            loops[queues.get(0).vector % loops.length]++;
          }
        });
    return IntStream.range(0, loops.length)
        .boxed()
        .min(Comparator.comparingInt(vector -> loops[vector]))
        .orElseThrow();
  }

  public CompletionQueue queue() {
    return shared.queue;
  }

  public void release() {
    shared.reserved -= entries;
    if (--shared.users == 0) {
      List<Shared> siblings = requireNonNull(QUEUES.get(key));
      siblings.remove(shared);
      if (siblings.isEmpty()) {
        QUEUES.remove(key);
      }
      shared.refund.run();
      shared.queue.close();
    }
  }
}
