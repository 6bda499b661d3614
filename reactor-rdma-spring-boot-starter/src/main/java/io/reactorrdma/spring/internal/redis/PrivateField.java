package io.reactorrdma.spring.internal.redis;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import java.lang.reflect.Field;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnection.PipeliningFlushPolicy;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.ReflectionUtils;

/**
 * A field of another library that has no public getter, and that {@link RdmaConnectionFactory} must
 * read to keep a user's settings. {@code PrivateFieldTest} fails when an upgrade changes one.
 */
record PrivateField<T>(String library, Class<?> owner, String name, Class<T> type) {
  private static final String SPRING_DATA = "Spring Data Redis";
  private static final String LETTUCE = "Lettuce";

  /**
   * No getter gives a static master and its replicas, and {@code getStandaloneConfiguration} gives
   * localhost if the factory was made with the constructor that takes any configuration.
   */
  static final PrivateField<RedisConfiguration> CONFIGURATION =
      new PrivateField<>(
          SPRING_DATA, LettuceConnectionFactory.class, "configuration", RedisConfiguration.class);

  static final PrivateField<PipeliningFlushPolicy> FLUSH_POLICY =
      new PrivateField<>(
          SPRING_DATA,
          LettuceConnectionFactory.class,
          "pipeliningFlushPolicy",
          PipeliningFlushPolicy.class);

  static final PrivateField<AsyncTaskExecutor> EXECUTOR =
      new PrivateField<>(
          SPRING_DATA, LettuceConnectionFactory.class, "executor", AsyncTaskExecutor.class);

  /**
   * Spring Data puts credentials, TLS and timeouts into URIs in private methods. A copy of that
   * code would silently lose whatever a later version adds, so the finished URIs are read instead.
   */
  static final PrivateField<RedisURI> URI =
      new PrivateField<>(LETTUCE, RedisClient.class, "redisURI", RedisURI.class);

  static final PrivateField<?> CLUSTER_URIS =
      new PrivateField<>(LETTUCE, RedisClusterClient.class, "initialUris", Iterable.class);

  static final List<PrivateField<?>> ALL =
      List.of(CONFIGURATION, FLUSH_POLICY, EXECUTOR, URI, CLUSTER_URIS);

  /** Returns the field, or throws an error that names it and its library. */
  Field find() {
    Field field = ReflectionUtils.findField(owner, name, type);
    if (field == null) {
      throw new IllegalStateException(
          "This version of %s cannot be moved to RDMA: %s has no field '%s' of type %s. Use the version that a supported Spring Boot manages"
              .formatted(library, owner.getName(), name, type.getSimpleName()));
    }
    ReflectionUtils.makeAccessible(field);
    return field;
  }

  @Nullable T read(Object instance) {
    return type.cast(ReflectionUtils.getField(find(), instance));
  }
}
