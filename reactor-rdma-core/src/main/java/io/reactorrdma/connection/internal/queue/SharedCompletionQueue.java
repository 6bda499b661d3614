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
 * A completion queue, and the room that queue pairs have reserved in it. A loop's queue pairs share
 * as few queues as will hold them. When those are full and cannot grow, the next is twice as large
 * as the largest. A queue goes with its last user. Used on control threads.
 */
public final class SharedCompletionQueue {
  private static final int ANY_VECTOR = -1;

  // The keys are lists, not records: on Java 17, a record's hashCode keeps its class loaded.
  // Each value is used only by the control thread of its device's provider.
  private static final Map<List<?>, List<SharedCompletionQueue>> QUEUES = new ConcurrentHashMap<>();

  public final CompletionQueue queue;
  private final List<?> key;
  private final int vector;
  private final Runnable refund;
  private int capacity;
  private int reserved;

  private SharedCompletionQueue(
      List<?> key, CompletionQueue queue, int capacity, int vector, Runnable refund) {
    this.key = key;
    this.queue = queue;
    this.capacity = capacity;
    this.vector = vector;
    this.refund = refund;
  }

  /** Returns a queue in which the caller now has this many entries, to {@link #release} later. */
  public static SharedCompletionQueue reserve(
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
    List<SharedCompletionQueue> siblings = QUEUES.getOrDefault(key, List.of());
    // Any of a group's receives can complete on any of its queues.
    int common = group == null ? 0 : SharedGroup.RECEIVES;
    for (SharedCompletionQueue sibling : siblings) {
      if (sibling.makeRoom(
          (long) common + sibling.reserved + entries, capabilities.maxCompletions())) {
        sibling.reserved += entries;
        return sibling;
      }
    }
    int capacity = nextCapacity(capabilities, budget, siblings, common + entries);
    int vector =
        wanted != ANY_VECTOR
            ? wanted
            : siblings.isEmpty() ? leastUsedVector(device) : siblings.get(0).vector;
    long cost = QueueMemory.ofCompletionQueue(capabilities, capacity);
    CompletionQueue queue =
        budget.charge(cost, () -> device.createCompletionQueue(loop, capacity, vector));
    var added = new SharedCompletionQueue(key, queue, capacity, vector, () -> budget.refund(cost));
    added.reserved = entries;
    QUEUES.computeIfAbsent(key, unused -> new ArrayList<>()).add(added);
    return added;
  }

  private boolean makeRoom(long needed, int limit) {
    if (needed > capacity && needed <= limit) {
      int doubled = (int) Math.min(limit, Math.max(needed, 2L * capacity));
      capacity = queue.grow(doubled) ? doubled : capacity;
    }
    return needed <= capacity;
  }

  private static int nextCapacity(
      Capabilities device, PinnedBudget budget, List<SharedCompletionQueue> siblings, int least)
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

  public void release(int entries) {
    reserved -= entries;
    if (reserved == 0) {
      List<SharedCompletionQueue> siblings = requireNonNull(QUEUES.get(key));
      siblings.remove(this);
      if (siblings.isEmpty()) {
        QUEUES.remove(key);
      }
      refund.run();
      queue.close();
    }
  }
}
