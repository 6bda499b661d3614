package io.reactorrdma.spring;

import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.lettuce.RdmaLettuce;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.spring.internal.properties.Conditions;
import io.reactorrdma.spring.internal.properties.PropertyApplier;
import io.reactorrdma.spring.internal.properties.Switch;
import io.reactorrdma.spring.internal.redis.RedisFactoryReplacer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Spring Data Redis over RDMA. */
@Configuration(proxyBeanMethods = false)
@Conditional(Conditions.OnRedis.class)
@EnableConfigurationProperties(RedisProperties.class)
final class DataRedisConfiguration {
  @Bean
  static RedisFactoryReplacer rdmaRedisFactoryReplacer(
      ObjectProvider<RdmaLettuce> lettuce, Environment environment) {
    // A post-processor comes before the beans that hold properties.
    TransportMode mode =
        Binder.get(environment)
            .bind(RedisProperties.PREFIX + ".mode", TransportMode.class)
            .orElse(TransportMode.RDMA);
    return new RedisFactoryReplacer(
        lettuce, Switch.REDIS.apply(mode, environment) != TransportMode.TCP);
  }

  @Bean
  @ConditionalOnMissingBean
  RdmaLettuce rdmaLettuce(
      RedisProperties properties, RdmaSettings settings, Environment environment) {
    return new PropertyApplier<>(
            RedisProperties.PREFIX, RdmaLettuce.create().settings(defaults -> settings))
        .set("mode", Switch.REDIS.apply(properties.mode(), environment), RdmaLettuce::mode)
        .set("fallback-after", properties.fallbackAfter(), RdmaLettuce::fallbackAfter)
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
