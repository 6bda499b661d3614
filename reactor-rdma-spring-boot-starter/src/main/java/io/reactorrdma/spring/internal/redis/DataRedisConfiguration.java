package io.reactorrdma.spring.internal.redis;

import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.lettuce.RdmaLettuce;
import io.reactorrdma.spring.internal.settings.ConditionalOnPart;
import io.reactorrdma.spring.internal.settings.Part;
import io.reactorrdma.spring.internal.settings.Transport;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Spring Data Redis over RDMA. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnPart(Part.REDIS)
@EnableConfigurationProperties(DataRedisConfiguration.RedisProperties.class)
final class DataRedisConfiguration {
  private static final String PREFIX = "reactor.rdma.redis";

  /**
   * Spring Data Redis over RDMA.
   *
   * @param enabled Whether to move every Lettuce connection factory onto RDMA. Defaults to true if
   *     the mode is set.
   * @param mode Transports to connect over.
   * @param fallbackAfter How long mode auto waits for RDMA before it tries TCP. Defaults to 3s.
   * @param addresses Where to dial for an address that is configured or announced, each written as
   *     host:port=host:port, or as host=host for all ports.
   */
  @ConfigurationProperties(prefix = PREFIX, ignoreUnknownFields = false)
  record RedisProperties(
      @Nullable Boolean enabled,
      @DefaultValue("rdma") TransportMode mode,
      @Nullable Duration fallbackAfter,
      @DefaultValue List<String> addresses)
      implements Transport.Choice {}

  @Bean
  static RedisFactoryReplacer rdmaRedisFactoryReplacer(
      ObjectProvider<RdmaLettuce> lettuce, Environment environment) {
    // A post-processor comes before the beans that hold properties.
    TransportMode mode = Binder.get(environment).bindOrCreate(PREFIX, RedisProperties.class).mode();
    return new RedisFactoryReplacer(
        lettuce, Part.REDIS.allow(mode, environment) != TransportMode.TCP);
  }

  @Bean
  @ConditionalOnMissingBean
  RdmaLettuce rdmaLettuce(RedisProperties properties, ApplicationContext context) {
    Transport transport = Transport.of(Part.REDIS, PREFIX, properties, context);
    RdmaLettuce plain = RdmaLettuce.create().settings(transport.replacingDefaults());
    return transport
        .applyTo(plain, RdmaLettuce::mode, RdmaLettuce::fallbackAfter)
        .set("addresses", properties.addresses(), (lettuce, all) -> lettuce.addresses(table(all)))
        .result();
  }

  private static Map<String, String> table(List<String> entries) {
    Map<String, String> table = new HashMap<>();
    for (String entry : entries) {
      String[] sides = entry.split("=", -1);
      if (sides.length != 2) {
        throw new IllegalArgumentException(
            "'%s' is not a mapping: write it like 10.0.0.1:6379=10.1.0.1:6380".formatted(entry));
      } else if (table.put(sides[0].strip(), sides[1].strip()) != null) {
        throw new IllegalArgumentException(sides[0] + " is mapped twice: remove one entry");
      }
    }
    return table;
  }
}
