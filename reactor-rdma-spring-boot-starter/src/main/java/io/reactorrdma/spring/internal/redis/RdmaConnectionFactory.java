package io.reactorrdma.spring.internal.redis;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.reactorrdma.client.lettuce.RdmaLettuce;
import java.util.ArrayList;
import java.util.List;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * A copy of a connection factory, whose client is on RDMA. Each setting comes from its getter, or
 * where there is none from a {@link PrivateField}.
 */
final class RdmaConnectionFactory extends LettuceConnectionFactory {
  private final RdmaLettuce lettuce;

  RdmaConnectionFactory(LettuceConnectionFactory original, RdmaLettuce lettuce) {
    super(configuration(original), original.getClientConfiguration());
    this.lettuce = lettuce;
    setPhase(original.getPhase());
    setAutoStartup(original.isAutoStartup());
    setEarlyStartup(original.isEarlyStartup());
    setEagerInitialization(original.getEagerInitialization());
    setShareNativeConnection(original.getShareNativeConnection());
    setValidateConnection(original.getValidateConnection());
    setConvertPipelineAndTxResults(original.getConvertPipelineAndTxResults());
    setPipeliningFlushPolicy(requireNonNull(PrivateField.FLUSH_POLICY.read(original)));
    AsyncTaskExecutor executor = PrivateField.EXECUTOR.read(original);
    if (executor != null) {
      setExecutor(executor);
    }
  }

  @Override
  protected AbstractRedisClient createClient() {
    RdmaLettuce factory =
        getClientConfiguration().getClientResources().map(lettuce::resources).orElse(lettuce);
    // This one never connects: it only holds the URIs and the options.
    try (AbstractRedisClient tcp = super.createClient()) {
      if (tcp instanceof RedisClusterClient) {
        List<RedisURI> seeds = new ArrayList<>();
        Iterable<?> uris = (Iterable<?>) requireNonNull(PrivateField.CLUSTER_URIS.read(tcp));
        uris.forEach(uri -> seeds.add((RedisURI) uri));
        RedisClusterClient cluster = factory.clusterClient(seeds);
        cluster.setOptions((ClusterClientOptions) tcp.getOptions());
        return cluster;
      }
      RedisClient client = factory.client(requireNonNull(PrivateField.URI.read(tcp)));
      client.setOptions(tcp.getOptions());
      return client;
    }
  }

  private static RedisConfiguration configuration(LettuceConnectionFactory original) {
    if (original.isClusterAware()) {
      return requireNonNull(original.getClusterConfiguration());
    } else if (original.isRedisSentinelAware()) {
      return requireNonNull(original.getSentinelConfiguration());
    }
    return requireNonNull(PrivateField.CONFIGURATION.read(original));
  }
}
