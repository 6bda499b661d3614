package io.reactorrdma.spring.internal.redis;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisURI;
import io.reactorrdma.client.lettuce.RdmaLettuce;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnection.PipeliningFlushPolicy;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** No factory here is started, so nothing connects. */
class RdmaConnectionFactoryTest {
  private static RdmaConnectionFactory copyOf(LettuceConnectionFactory original) {
    return new RdmaConnectionFactory(original, RdmaLettuce.create());
  }

  static List<RedisConfiguration> topologies() {
    return List.of(
        new RedisStandaloneConfiguration("127.0.0.2", 1),
        new RedisStaticMasterReplicaConfiguration("127.0.0.2", 1).node("127.0.0.3", 1),
        new RedisSentinelConfiguration("main", Set.of("127.0.0.2:1")),
        new RedisClusterConfiguration(List.of("127.0.0.2:1")));
  }

  @ParameterizedTest
  @MethodSource("topologies")
  void everyTopologyIsKept(RedisConfiguration topology) {
    assertThat(PrivateField.CONFIGURATION.read(copyOf(new LettuceConnectionFactory(topology))))
        .isSameAs(topology);
  }

  @Test
  void everySettingIsKept() {
    LettuceConnectionFactory original = new LettuceConnectionFactory();
    original.setPhase(7);
    original.setAutoStartup(false);
    original.setEarlyStartup(false);
    original.setEagerInitialization(true);
    original.setShareNativeConnection(false);
    original.setValidateConnection(true);
    original.setConvertPipelineAndTxResults(false);
    PipeliningFlushPolicy policy = PipeliningFlushPolicy.buffered(3);
    original.setPipeliningFlushPolicy(policy);
    SimpleAsyncTaskExecutor executor = new SimpleAsyncTaskExecutor();
    original.setExecutor(executor);

    assertThat(copyOf(original))
        .returns(7, LettuceConnectionFactory::getPhase)
        .returns(false, LettuceConnectionFactory::isAutoStartup)
        .returns(false, LettuceConnectionFactory::isEarlyStartup)
        .returns(true, LettuceConnectionFactory::getEagerInitialization)
        .returns(false, LettuceConnectionFactory::getShareNativeConnection)
        .returns(true, LettuceConnectionFactory::getValidateConnection)
        .returns(false, LettuceConnectionFactory::getConvertPipelineAndTxResults)
        .returns(policy, PrivateField.FLUSH_POLICY::read)
        .returns(executor, PrivateField.EXECUTOR::read);
  }

  @Test
  void theClientGetsTheUriThatSpringDataMade() {
    RedisStandaloneConfiguration server = new RedisStandaloneConfiguration("127.0.0.2", 1);
    server.setDatabase(3);
    LettuceClientConfiguration options =
        LettuceClientConfiguration.builder().commandTimeout(PATIENCE).useSsl().build();
    try (AbstractRedisClient client =
        copyOf(new LettuceConnectionFactory(server, options)).createClient()) {
      assertThat(PrivateField.URI.read(client))
          .as("What Lettuce's RedisClient holds in its field 'redisURI'")
          .returns("127.0.0.2", RedisURI::getHost)
          .returns(3, RedisURI::getDatabase)
          .returns(PATIENCE, RedisURI::getTimeout)
          .returns(true, RedisURI::isSsl);
    }
  }
}
