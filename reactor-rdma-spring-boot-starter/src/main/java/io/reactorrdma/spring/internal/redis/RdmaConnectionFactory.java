package io.reactorrdma.spring.internal.redis;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.reactorrdma.client.lettuce.RdmaLettuce;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.ReflectionUtils;

/**
 * A copy of a connection factory, whose client is on RDMA. It reads a few fields that have no
 * getter, which keeps every setting without repeating how Spring Data interprets them.
 */
final class RdmaConnectionFactory extends LettuceConnectionFactory {
  private final RdmaLettuce lettuce;

  RdmaConnectionFactory(LettuceConnectionFactory original, RdmaLettuce lettuce) {
    super(
        requireNonNull(field(original, "configuration", RedisConfiguration.class)),
        original.getClientConfiguration());
    this.lettuce = lettuce;
    setPhase(original.getPhase());
    setAutoStartup(original.isAutoStartup());
    setEarlyStartup(original.isEarlyStartup());
    setEagerInitialization(original.getEagerInitialization());
    setShareNativeConnection(original.getShareNativeConnection());
    setValidateConnection(original.getValidateConnection());
    setConvertPipelineAndTxResults(original.getConvertPipelineAndTxResults());
    setPipeliningFlushPolicy(
        requireNonNull(
            field(
                original, "pipeliningFlushPolicy", LettuceConnection.PipeliningFlushPolicy.class)));
    AsyncTaskExecutor executor = field(original, "executor", AsyncTaskExecutor.class);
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
        Iterable<?> uris = requireNonNull(field(tcp, "initialUris", Iterable.class));
        uris.forEach(uri -> seeds.add((RedisURI) uri));
        RedisClusterClient cluster = factory.clusterClient(seeds);
        cluster.setOptions((ClusterClientOptions) tcp.getOptions());
        return cluster;
      }
      RedisClient client = factory.client(requireNonNull(field(tcp, "redisURI", RedisURI.class)));
      client.setOptions(tcp.getOptions());
      return client;
    }
  }

  private static <T> @Nullable T field(Object owner, String name, Class<T> type) {
    Field field = ReflectionUtils.findField(owner.getClass(), name, type);
    if (field == null) {
      throw new IllegalStateException(
          "This version of %s cannot be moved to RDMA: it has no field '%s'. Use the versions of Spring Boot 4.2"
              .formatted(owner.getClass().getName(), name));
    }
    ReflectionUtils.makeAccessible(field);
    return type.cast(ReflectionUtils.getField(field, owner));
  }
}
