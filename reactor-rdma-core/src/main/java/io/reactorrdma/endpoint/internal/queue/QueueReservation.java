package io.reactorrdma.endpoint.internal.queue;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.Device;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Room for one queue pair in a completion queue. A loop's queue pairs share as few queues as will
 * hold them: a queue grows to the device's limit before another is made, and goes with its last
 * user. Used on control threads.
 */
public final class QueueReservation {

  private static final class Shared {
    final CompletionQueue queue;
    int users;
    int capacity;
    int reserved;

    Shared(CompletionQueue queue, int capacity) {
      this.queue = queue;
      this.capacity = capacity;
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
      EventLoop loop, Device device, int vector, @Nullable SharedGroup group, int entries)
      throws IOException {
    List<?> key = Arrays.asList(loop, device, vector, group);
    for (Shared shared : QUEUES.getOrDefault(key, List.of())) {
      if (shared.makeRoom(entries, device.maxCompletions())) {
        return new QueueReservation(key, shared, entries);
      }
    }
    // Any of a group's receives can complete on any of its queues.
    int common = group == null ? 0 : SharedGroup.RECEIVES;
    if (common + entries > device.maxCompletions()) {
      throw new RdmaException(
          "The device's completion queues hold %d entries, not %d. Lower queueDepth"
              .formatted(device.maxCompletions(), entries));
    }
    Shared shared =
        new Shared(device.createCompletionQueue(loop, common + entries, vector), common + entries);
    shared.reserved = common;
    QUEUES.computeIfAbsent(key, unused -> new ArrayList<>()).add(shared);
    return new QueueReservation(key, shared, entries);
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
      shared.queue.close();
    }
  }
}
