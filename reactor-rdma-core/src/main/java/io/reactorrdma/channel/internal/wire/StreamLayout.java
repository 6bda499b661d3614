package io.reactorrdma.channel.internal.wire;

import io.reactorrdma.connection.internal.budget.QueueMemory;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.memory.Pages;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.QueuePairSpec;

/**
 * The sizes of a stream's queues and regions on one device. Immutable.
 *
 * <pre>
 * the ring's region     | receive ring | a byte for keepalives to land in* |
 * the stream's own      | a control message for each receive | one for each send* | SendArea |
 *                                                          * only where receives may be counted
 * </pre>
 *
 * With a shared receive queue the stream has no receives and no region of its own. On shared
 * memory, where fresh pages are most of what a connection costs to open, the staging ring never
 * gets any, and the receive ring gets its pages in two steps.
 */
public final class StreamLayout {
  private static final int REPOST_BATCH = 64;

  /** Valkey's peers count on 1,024 posted receives; the rest lets us repost in batches. */
  private static final int RECEIVES = 1024 + REPOST_BATCH;

  /** Their messages fit in one page, and with the default sends they fit in 256 completions. */
  private static final int FEW_RECEIVES = 120;

  /** Enough for the requests of a connection that is opened, used a little and left idle. */
  private static final int FIRST_PART = 16 * 1024;

  final int ringBytes;

  /** How much of the receive ring has its pages from the start. */
  final int firstPartBytes;

  /** Whether the few bytes that cannot go straight to the peer wait on the heap. */
  final boolean stagesOnHeap;

  final int receives;

  /** How many used receives are posted again together. */
  final int repostBatch;

  /** Whether the device cannot rely on RNR retries and immediates, as Valkey's protocol does. */
  final boolean mayCount;

  private final int sendDepth;

  StreamLayout(RdmaSettings settings, Capabilities device, int receives) {
    this.ringBytes = settings.windowMemory() / 2;
    boolean shm = device.transport() == Capabilities.Transport.SHARED_MEMORY;
    this.firstPartBytes = shm && ringBytes > 4 * FIRST_PART ? FIRST_PART : ringBytes;
    this.stagesOnHeap = shm && receives > 0;
    this.receives = receives;
    this.repostBatch = Math.max(1, Math.min(REPOST_BATCH, receives / 8));
    this.mayCount = mayCount(device);
    this.sendDepth = settings.queueDepth();
  }

  private static boolean mayCount(Capabilities device) {
    return !device.has(DeviceFeature.RNR_RETRY) || !device.has(DeviceFeature.WRITE_WITH_IMMEDIATE);
  }

  /** Returns whether streams on the device can share receives. Counting needs own receives. */
  public static boolean allowsSharedMode(Capabilities device) {
    return device.has(DeviceFeature.SHARED_RECEIVE_QUEUE) && !mayCount(device);
  }

  /** Returns how many receives of its own a stream has. */
  public static int receivesOn(RdmaSettings settings, Capabilities device, boolean scarce) {
    if (settings.sharedPool() != 0 && allowsSharedMode(device)) {
      return 0;
    }
    // Valkey takes its count of RNR retries from us. With no limit, too few receives only delay it.
    boolean peerWaits =
        !mayCount(device) && settings.rnrRetryCount() == QueuePairSpec.UNLIMITED_RNR_RETRIES;
    // Sends and receives share a completion queue, which on some devices is no deeper than either.
    int room = Math.max(FEW_RECEIVES, device.maxCompletions() - settings.queueDepth());
    // On shared memory the peer is never Valkey, and pages for receives make a connect slow.
    boolean few = scarce || device.transport() == Capabilities.Transport.SHARED_MEMORY;
    return Math.min(Math.min(device.maxDepth(), room), few && peerWaits ? FEW_RECEIVES : RECEIVES);
  }

  /** What one more channel pins. A shared pool is not counted. */
  public record Pinned(long bufferBytes, long queueBytes) {
    public long total() {
      return bufferBytes + queueBytes;
    }
  }

  /** Returns what one more channel pins on a host with these pages. */
  public static Pinned pinned(
      RdmaSettings settings, Capabilities device, boolean scarce, Pages pages) {
    int receives = receivesOn(settings, device, scarce);
    StreamLayout layout = new StreamLayout(settings, device, receives);
    int sends = settings.queueDepth();
    return new Pinned(
        pages.pinned(layout.ringSpec()) + (receives == 0 ? 0 : pages.pinned(layout.ownSpec())),
        QueueMemory.ofQueuePair(device, sends, receives, QueueMemory.inlineBytes(scarce), 1)
            + QueueMemory.ofCompletionQueue(device, sends + receives));
  }

  RegionSpec ringSpec() {
    return mayCount
        ? RegionSpec.of(ringBytes + 1, Access.REMOTE_WRITE, Access.REMOTE_READ)
        : RegionSpec.of(ringBytes, Access.REMOTE_WRITE);
  }

  RegionSpec ownSpec() {
    return RegionSpec.of(areaOffset() + SendArea.STAGING + ringBytes, Access.LOCAL_WRITE);
  }

  /** Returns how much of the stream's own region is ever touched. */
  int ownBytesInUse() {
    return areaOffset() + SendArea.STAGING + (stagesOnHeap ? 0 : ringBytes);
  }

  static int receiveOffset(int slot) {
    return slot * ControlMessage.SIZE;
  }

  /** Returns the place for the message of the send with this tag, which no send in flight has. */
  int messageOffset(int tag) {
    return receiveOffset(receives + (tag & (messageSlots() - 1)));
  }

  int areaOffset() {
    return receiveOffset(receives + messageSlots());
  }

  private int messageSlots() {
    return mayCount ? Integer.highestOneBit(sendDepth - 1) * 2 : 0;
  }
}
