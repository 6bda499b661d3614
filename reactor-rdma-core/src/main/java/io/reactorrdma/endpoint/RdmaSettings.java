package io.reactorrdma.endpoint;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.connection.ConnectionSettings;
import io.reactorrdma.connection.internal.budget.SendPool;
import io.reactorrdma.connection.internal.cards.CardChoice;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * How connections are set up and tuned. It is immutable: each {@code with} method returns a copy,
 * and throws {@link IllegalArgumentException} for a value out of range, with a message that gives
 * the range. A duration may be from zero to 24 days.
 */
public final class RdmaSettings implements ConnectionSettings, Cloneable {
  private static final RdmaSettings DEFAULTS = new RdmaSettings();
  private static final Duration LONGEST = Duration.ofDays(24);
  private static final long LEAST_BUFFER_POOL = 8 << 20;

  // Written only on a fresh copy, before it is returned.
  private @Nullable RdmaProvider provider;
  private String cards = CardChoice.ALL;
  private int windowMemory = 256 * 1024;
  private int queueDepth = 128;
  private int backlog = 1024;
  private int retryCount = 6;
  private int rnrRetryCount = 7;
  private int completionVector;
  private boolean spreadsCompletionVectors = true;
  private int trafficClass;
  private Duration ackTimeout = Duration.ZERO;
  private int maxConnections = 1 << 16;
  private int sharedPool;
  private long pinnedBudget;
  private long bufferPool = 256 << 20;
  private boolean slidingWindow = true;
  private boolean bypassProxy;
  private Duration spinTime = Duration.ofNanos(200_000);
  private Duration connectTimeout = Duration.ofSeconds(30);
  private Duration keepalive = Duration.ofSeconds(2);
  private Duration deadPeerTimeout = Duration.ofSeconds(6);
  private Duration closeTimeout = Duration.ofSeconds(2);

  /** Computed on first use. */
  private int hash;

  private RdmaSettings() {}

  /** Returns the default settings, from which all others are made. */
  public static RdmaSettings defaults() {
    return DEFAULTS;
  }

  @Override
  public @Nullable RdmaProvider provider() {
    return provider;
  }

  /** Uses this provider whatever the address. */
  public RdmaSettings withProvider(RdmaProvider provider) {
    if (!(requireNonNull(provider, "provider") instanceof VerbsProvider)) {
      throw new IllegalArgumentException("provider must be RdmaProvider.shm() or disni()");
    }
    return with(copy -> copy.provider = provider);
  }

  @Override
  public String cards() {
    return cards;
  }

  /**
   * Names the cards to use, as in {@code "mlx5_0,mlx5_1"}, or those to leave out, as in {@code
   * "^mlx5_2"}. The default is {@code "all"}. A connection whose address leads only to a card that
   * is left out is refused. Shared memory is not affected.
   */
  public RdmaSettings withCards(String names) {
    return with(copy -> copy.cards = CardChoice.checked(requireNonNull(names, "cards")));
  }

  @Override
  public int windowMemory() {
    return windowMemory;
  }

  /**
   * Sets the bytes that a channel pins for its stream: half for the receive ring that the peer
   * writes to, half for staging its own writes. The default is 256 KiB.
   */
  public RdmaSettings withWindowMemory(int bytes) {
    return with(copy -> copy.windowMemory = inRange("windowMemory", bytes, 2, 1 << 30));
  }

  /** Returns whether a channel may agree to give credit back a part at a time. */
  public boolean slidingWindow() {
    return slidingWindow;
  }

  /**
   * Sets whether a channel agrees with a peer of its own kind to give credit back a part at a time,
   * so that a stream need not stall each time the receive ring is full. The default is true. With
   * false, a channel keeps to Valkey's plain protocol wherever its device can.
   */
  public RdmaSettings withSlidingWindow(boolean enabled) {
    return with(copy -> copy.slidingWindow = enabled);
  }

  /** Returns whether a connection in mode {@code AUTO} may move past a proxy. */
  public boolean bypassProxy() {
    return bypassProxy;
  }

  /**
   * Sets whether a connection in mode {@code AUTO} may move onto RDMA although its server sees
   * another source address than its client has, as it does behind a proxy or source NAT. Whatever
   * that proxy encrypts, checks or counts then goes past it, so both ends must allow it. The
   * default is false.
   */
  public RdmaSettings withBypassProxy(boolean allowed) {
    return with(copy -> copy.bypassProxy = allowed);
  }

  @Override
  public long bufferPool() {
    return bufferPool;
  }

  /**
   * Sets the most memory that channels with this setting and budget together pin on one device, so
   * that large messages need no copy. It is pinned only while it is in use, and is never more than
   * half of {@link #pinnedBudget()}. The default is 256 MiB. With 0, or with no {@linkplain
   * #slidingWindow() sliding window}, every byte is copied through the receive ring.
   */
  public RdmaSettings withBufferPool(long bytes) {
    if (bytes != 0 && bytes < LEAST_BUFFER_POOL) {
      throw new IllegalArgumentException(
          "bufferPool must be 0, or at least 8 MiB, not %d bytes".formatted(bytes));
    }
    return with(copy -> copy.bufferPool = bytes);
  }

  @Override
  public int queueDepth() {
    return queueDepth;
  }

  /** Sets how many sends may be in flight; for an endpoint, receives too. The default is 128. */
  public RdmaSettings withQueueDepth(int depth) {
    return with(copy -> copy.queueDepth = inRange("queueDepth", depth, 4, 16384));
  }

  @Override
  public int backlog() {
    return backlog;
  }

  /** Sets how many requests may await an answer before more are rejected. The default is 1,024. */
  public RdmaSettings withBacklog(int requests) {
    return with(copy -> copy.backlog = inRange("backlog", requests, 1, 1 << 16));
  }

  @Override
  public int maxConnections() {
    return maxConnections;
  }

  /**
   * Sets how many connections a listener may have at once before it rejects more. The default is
   * 65,536.
   */
  public RdmaSettings withMaxConnections(int count) {
    return with(
        copy -> copy.maxConnections = inRange("maxConnections", count, 1, Integer.MAX_VALUE));
  }

  @Override
  public long pinnedBudget() {
    return pinnedBudget;
  }

  /**
   * Sets how much registered memory the library may have on the provider before more is refused.
   * The default, 0, means what the system allows: for real RDMA what the rest of the process leaves
   * of the memlock limit, unless the process may exceed it.
   */
  public RdmaSettings withPinnedBudget(long bytes) {
    if (bytes < 0) {
      throw new IllegalArgumentException("pinnedBudget must be 0 or more, not " + bytes);
    }
    return with(copy -> copy.pinnedBudget = bytes);
  }

  @Override
  public int sharedPool() {
    return sharedPool;
  }

  /**
   * Turns on shared mode, in which a loop's channels have one receive queue and stage their writes
   * in one pool of this many bytes, so that each pins only its receive ring. They also have one
   * protection domain, so use it only where peers are trusted. The default, 0, is off.
   */
  public RdmaSettings withSharedPool(int bytes) {
    return with(
        copy ->
            copy.sharedPool =
                bytes == 0 ? 0 : inRange("sharedPool", bytes, SendPool.SEGMENT, 1 << 29));
  }

  @Override
  public int retryCount() {
    return retryCount;
  }

  /**
   * Sets how often the device repeats a send that is not acknowledged, from 0 to 7. The default is
   * 6, since Soft-RoCE takes 7 to mean "for ever".
   */
  public RdmaSettings withRetryCount(int count) {
    return with(copy -> copy.retryCount = inRange("retryCount", count, 0, 7));
  }

  @Override
  public int rnrRetryCount() {
    return rnrRetryCount;
  }

  /**
   * Sets how often the device repeats a send that found no receive posted, from 0 to 7. The default
   * is 7, which means "for ever", so that a short pause in the peer does no harm.
   */
  public RdmaSettings withRnrRetryCount(int count) {
    return with(copy -> copy.rnrRetryCount = inRange("rnrRetryCount", count, 0, 7));
  }

  @Override
  public int completionVector() {
    return completionVector;
  }

  @Override
  public boolean spreadsCompletionVectors() {
    return spreadsCompletionVectors;
  }

  /**
   * Has one of the device's interrupt vectors signal all completions. By default each event loop
   * takes the vector that the fewest others use.
   */
  public RdmaSettings withCompletionVector(int vector) {
    return with(
        copy -> {
          copy.completionVector = inRange("completionVector", vector, 0, 65535);
          copy.spreadsCompletionVectors = false;
        });
  }

  @Override
  public int trafficClass() {
    return trafficClass;
  }

  /** Sets the IP traffic class (DSCP times 4). The default, 0, leaves it to the fabric. */
  public RdmaSettings withTrafficClass(int trafficClass) {
    return with(copy -> copy.trafficClass = inRange("trafficClass", trafficClass, 0, 255));
  }

  /**
   * Sets the DSCP, from 0 to 63, by which a RoCE fabric picks its lossless queue. It is the upper
   * six bits of the {@linkplain #trafficClass traffic class}, whose other two stay as they are.
   */
  public RdmaSettings withDscp(int dscp) {
    return withTrafficClass((inRange("dscp", dscp, 0, 63) << 2) | (trafficClass & 3));
  }

  @Override
  public Duration ackTimeout() {
    return ackTimeout;
  }

  /**
   * Sets how long the device waits for an acknowledgement before it sends again. The device rounds
   * it up to 4.096 µs times a power of two. The default, zero, leaves it to the fabric. iWARP
   * leaves it to TCP in any case.
   */
  public RdmaSettings withAckTimeout(Duration timeout) {
    return with(copy -> copy.ackTimeout = inRange("ackTimeout", timeout));
  }

  @Override
  public Duration spinTime() {
    return spinTime;
  }

  /**
   * Sets how long a loop keeps polling after its last work before it sleeps. The default is 200
   * microseconds; zero never spins. A loop spins for the longest time that a connection on it asks.
   */
  public RdmaSettings withSpinTime(Duration time) {
    return with(copy -> copy.spinTime = inRange("spinTime", time));
  }

  @Override
  public Duration connectTimeout() {
    return connectTimeout;
  }

  /**
   * Sets how long setting a connection up may take. The default is 30 seconds; zero is no limit.
   */
  public RdmaSettings withConnectTimeout(Duration timeout) {
    return with(copy -> copy.connectTimeout = inRange("connectTimeout", timeout));
  }

  @Override
  public Duration keepalive() {
    return keepalive;
  }

  /**
   * Sets how long a connection is quiet before it sends a keepalive. The default is 2 s; zero is
   * never.
   */
  public RdmaSettings withKeepalive(Duration quietTime) {
    return with(copy -> copy.keepalive = inRange("keepalive", quietTime));
  }

  @Override
  public Duration deadPeerTimeout() {
    return deadPeerTimeout;
  }

  /**
   * Sets how long to wait for the peer's device to acknowledge a keepalive, or a channel's write.
   * Waiting for credit does not count. The default is 6 seconds; zero is no limit.
   */
  public RdmaSettings withDeadPeerTimeout(Duration timeout) {
    return with(copy -> copy.deadPeerTimeout = inRange("deadPeerTimeout", timeout));
  }

  /** Returns how long a closing channel waits for a peer that takes nothing. */
  public Duration closeTimeout() {
    return closeTimeout;
  }

  /**
   * Sets how long a closing channel waits while the peer takes none of its flushed writes. The
   * default is 2 seconds, which is within what {@code disposeNow()} allows; zero does not wait.
   */
  public RdmaSettings withCloseTimeout(Duration timeout) {
    return with(copy -> copy.closeTimeout = inRange("closeTimeout", timeout));
  }

  private RdmaSettings with(Consumer<RdmaSettings> change) {
    try {
      RdmaSettings copy = (RdmaSettings) super.clone();
      copy.hash = 0;
      change.accept(copy);
      VarHandle.releaseFence(); // What final fields would give: safe to share however it is passed.
      return copy;
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }

  private static int inRange(String name, int value, int least, int most) {
    if (value < least || value > most) {
      throw new IllegalArgumentException(
          "%s must be from %d to %d, not %d".formatted(name, least, most, value));
    }
    return value;
  }

  private static Duration inRange(String name, Duration value) {
    if (requireNonNull(value, name).isNegative() || value.compareTo(LONGEST) > 0) {
      throw new IllegalArgumentException(name + " must be from zero to 24 days, not " + value);
    }
    return value;
  }

  private Map<String, Object> values() {
    Map<String, Object> values = new LinkedHashMap<>();
    values.put("provider", provider == null ? "by address" : provider);
    values.put("cards", cards);
    values.put("windowMemory", windowMemory);
    values.put("slidingWindow", slidingWindow);
    values.put("bypassProxy", bypassProxy);
    values.put("bufferPool", bufferPool);
    values.put("queueDepth", queueDepth);
    values.put("backlog", backlog);
    values.put("maxConnections", maxConnections);
    values.put("pinnedBudget", pinnedBudget);
    values.put("sharedPool", sharedPool);
    values.put("retryCount", retryCount);
    values.put("rnrRetryCount", rnrRetryCount);
    values.put("completionVector", spreadsCompletionVectors ? "spread" : completionVector);
    values.put("trafficClass", trafficClass);
    values.put("ackTimeout", ackTimeout);
    values.put("spinTime", spinTime);
    values.put("connectTimeout", connectTimeout);
    values.put("keepalive", keepalive);
    values.put("deadPeerTimeout", deadPeerTimeout);
    values.put("closeTimeout", closeTimeout);
    return values;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RdmaSettings that && values().equals(that.values());
  }

  @Override
  public int hashCode() {
    // Reactor Netty asks on each request, to find its connection pool.
    if (hash == 0) {
      hash = values().hashCode();
    }
    return hash;
  }

  @Override
  public String toString() {
    return "RdmaSettings" + values();
  }
}
