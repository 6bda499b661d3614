package io.reactorrdma.spring.internal.settings;

import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.RdmaProvider;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.util.unit.DataSize;

/**
 * The RDMA settings of every server and client. What is unset keeps the library's default.
 *
 * @param provider Provider to use whatever the address. By default a loopback address means shm,
 *     and any other disni.
 * @param cards Cards to use, as in mlx5_0,mlx5_1, or to leave out, as in ^mlx5_2. Defaults to all.
 * @param windowMemory Memory that a connection pins for its data. Defaults to 256KB.
 * @param slidingWindow Whether to give credit back in parts, with peers that can. Defaults to true.
 * @param bypassProxy Whether a connection in mode auto may move past a proxy. Defaults to false.
 * @param bufferPool Most memory that large messages pin on a device. Defaults to 256MB; 0 copies
 *     them.
 * @param queueDepth Sends that a connection may have in flight. Defaults to 128.
 * @param backlog Connection requests that may wait for an answer. Defaults to 1024.
 * @param maxConnections Connections that one listener may have. Defaults to 65536.
 * @param pinnedBudget Registered memory for the whole process. Defaults to what memlock allows.
 * @param sharedPool Size of the pool that turns on shared mode, for a trusted fabric.
 * @param retryCount Repeats of an unacknowledged send, up to 7. Defaults to 6.
 * @param rnrRetryCount Repeats when the peer has no receive. The default, 7, is unlimited.
 * @param completionVector Interrupt vector of the device. By default the loops take different ones.
 * @param trafficClass DSCP times 4. The default, 0, leaves it to the fabric.
 * @param dscp DSCP of the lossless queue, from 0 to 63, in place of traffic-class.
 * @param ackTimeout Wait for an acknowledgement before the device sends again. The default, 0,
 *     leaves it to the fabric.
 * @param spinTime How long a loop polls before it sleeps. Defaults to 200us.
 * @param connectTimeout Limit on setting a connection up. Defaults to 30s.
 * @param keepalive Silence before a peer is probed. Defaults to 2s.
 * @param deadPeerTimeout Wait for an acknowledgement. Defaults to 6s.
 * @param closeTimeout How long a close waits while the peer takes nothing. Defaults to 2s.
 */
@ConfigurationProperties(prefix = SettingsProperties.PREFIX, ignoreUnknownFields = false)
public record SettingsProperties(
    @Nullable Provider provider,
    @Nullable String cards,
    @Nullable DataSize windowMemory,
    @Nullable Boolean slidingWindow,
    @Nullable Boolean bypassProxy,
    @Nullable DataSize bufferPool,
    @Nullable Integer queueDepth,
    @Nullable Integer backlog,
    @Nullable Integer maxConnections,
    @Nullable DataSize pinnedBudget,
    @Nullable DataSize sharedPool,
    @Nullable Integer retryCount,
    @Nullable Integer rnrRetryCount,
    @Nullable Integer completionVector,
    @Nullable Integer trafficClass,
    @Nullable Integer dscp,
    @Nullable Duration ackTimeout,
    @Nullable Duration spinTime,
    @Nullable Duration connectTimeout,
    @Nullable Duration keepalive,
    @Nullable Duration deadPeerTimeout,
    @Nullable Duration closeTimeout) {
  static final String PREFIX = "reactor.rdma.settings";

  /** The providers, by the names that the property takes. */
  public enum Provider {
    SHM,
    DISNI
  }

  public RdmaSettings toSettings() {
    return new PropertyApplier<>(PREFIX, RdmaSettings.defaults())
        .set(
            "provider",
            provider,
            (s, named) ->
                s.withProvider(named == Provider.SHM ? RdmaProvider.shm() : RdmaProvider.disni()))
        .set("cards", cards, RdmaSettings::withCards)
        .set("window-memory", windowMemory, (s, size) -> s.withWindowMemory(bytes(size)))
        .set("sliding-window", slidingWindow, RdmaSettings::withSlidingWindow)
        .set("bypass-proxy", bypassProxy, RdmaSettings::withBypassProxy)
        .set("buffer-pool", bufferPool, (s, size) -> s.withBufferPool(size.toBytes()))
        .set("queue-depth", queueDepth, RdmaSettings::withQueueDepth)
        .set("backlog", backlog, RdmaSettings::withBacklog)
        .set("max-connections", maxConnections, RdmaSettings::withMaxConnections)
        .set("pinned-budget", pinnedBudget, (s, size) -> s.withPinnedBudget(size.toBytes()))
        .set("shared-pool", sharedPool, (s, size) -> s.withSharedPool(bytes(size)))
        .set("retry-count", retryCount, RdmaSettings::withRetryCount)
        .set("rnr-retry-count", rnrRetryCount, RdmaSettings::withRnrRetryCount)
        .set("completion-vector", completionVector, RdmaSettings::withCompletionVector)
        .set("traffic-class", trafficClass, RdmaSettings::withTrafficClass)
        .set("dscp", dscp, this::withDscp)
        .set("ack-timeout", ackTimeout, RdmaSettings::withAckTimeout)
        .set("spin-time", spinTime, RdmaSettings::withSpinTime)
        .set("connect-timeout", connectTimeout, RdmaSettings::withConnectTimeout)
        .set("keepalive", keepalive, RdmaSettings::withKeepalive)
        .set("dead-peer-timeout", deadPeerTimeout, RdmaSettings::withDeadPeerTimeout)
        .set("close-timeout", closeTimeout, RdmaSettings::withCloseTimeout)
        .result();
  }

  private RdmaSettings withDscp(RdmaSettings settings, int value) {
    if (trafficClass != null && trafficClass >> 2 != value) {
      throw new IllegalArgumentException(
          "traffic-class is %d, which means DSCP %d. Set only one of the two"
              .formatted(trafficClass, trafficClass >> 2));
    }
    return settings.withDscp(value);
  }

  private static int bytes(DataSize size) {
    if (size.toBytes() != (int) size.toBytes()) {
      throw new IllegalArgumentException("It must be less than 2GB");
    }
    return (int) size.toBytes();
  }
}
