package io.reactorrdma.connection.internal.queue;

import io.netty.channel.EventLoop;
import io.reactorrdma.connection.ConnectionSettings;
import io.reactorrdma.connection.internal.budget.PinnedBudget;
import io.reactorrdma.connection.internal.budget.QueueMemory;
import io.reactorrdma.connection.internal.budget.SendPool;
import io.reactorrdma.internal.memory.Pages;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.SharedReceiveQueue;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What a loop's shared-mode connections on one device have in common: a protection domain, a
 * receive queue and a send pool. Made and released on the control thread.
 */
public final class SharedGroup {
  static final int RECEIVES = 2048;

  /** The size of each receive: that of a channel's control message. */
  public static final int RECEIVE_SIZE = 32;

  /** A group that has lost this many takes no more connections, and goes with its last. */
  private static final int MAX_LOST_RECEIVES = 256;

  private static final Map<List<?>, SharedGroup> GROUPS = new ConcurrentHashMap<>();

  public final ProtectionDomain domain;
  public final SharedReceiveQueue queue;
  final SharedReceives receives;

  private final List<?> key;
  private final PinnedBudget budget;
  private final long pinnedBytes;
  private final Region region;
  private final SendPool pool;
  private int users;

  private SharedGroup(List<?> key, Device device, int poolBytes, PinnedBudget budget)
      throws IOException {
    this.key = key;
    this.budget = budget;
    RegionSpec spec = RegionSpec.of((long) RECEIVES * RECEIVE_SIZE + poolBytes, Access.LOCAL_WRITE);
    this.pinnedBytes =
        Pages.HOST.pinned(spec) + QueueMemory.ofSharedQueue(device.capabilities(), RECEIVES);
    this.domain = budget.charge(pinnedBytes, device::allocateDomain);
    Region allocated = null;
    try {
      allocated = domain.allocate(spec);
      this.queue = domain.createSharedReceiveQueue(RECEIVES);
    } catch (IOException | RuntimeException e) {
      budget.refund(pinnedBytes);
      if (allocated != null) {
        allocated.close();
      }
      domain.close();
      throw e;
    }
    this.region = allocated;
    this.receives = new SharedReceives(queue, region);
    this.pool = new SendPool(RECEIVES * RECEIVE_SIZE, poolBytes, budget.counters());
  }

  public static SharedGroup join(
      EventLoop loop, Device device, ConnectionSettings settings, PinnedBudget budget)
      throws IOException {
    List<?> key = List.of(loop, device, settings.completionVector(), settings.sharedPool());
    SharedGroup group = GROUPS.get(key);
    if (group == null
        || group.queue.lostReceives() >= MAX_LOST_RECEIVES
        || !group.queue.isReachable()) {
      group = new SharedGroup(key, device, settings.sharedPool(), budget);
      GROUPS.put(key, group);
    }
    group.users++;
    return group;
  }

  /** Returns the memory: the receives, each at its tag times their size, and then the pool. */
  public Region region() {
    return region;
  }

  public SendPool pool() {
    return pool;
  }

  public void leave() {
    if (--users == 0) {
      GROUPS.remove(key, this);
      queue.close();
      budget.refund(pinnedBytes);
      region.close();
      domain.close();
    }
  }
}
