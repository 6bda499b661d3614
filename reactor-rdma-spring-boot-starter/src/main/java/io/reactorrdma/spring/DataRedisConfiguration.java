package io.reactorrdma.spring;

import io.reactorrdma.client.lettuce.RdmaLettuce;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.spring.internal.properties.Conditions;
import io.reactorrdma.spring.internal.properties.PropertyApplier;
import io.reactorrdma.spring.internal.redis.RedisFactoryReplacer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;

/** Spring Data Redis over RDMA. */
@Configuration(proxyBeanMethods = false)
@Conditional(Conditions.OnRedis.class)
@EnableConfigurationProperties(RedisProperties.class)
final class DataRedisConfiguration {
  @Bean
  static RedisFactoryReplacer rdmaRedisFactoryReplacer(ObjectProvider<RdmaLettuce> lettuce) {
    return new RedisFactoryReplacer(lettuce);
  }

  @Bean
  @ConditionalOnMissingBean
  RdmaLettuce rdmaLettuce(RedisProperties properties, RdmaSettings settings) {
    return new PropertyApplier<>(
            RedisProperties.PREFIX, RdmaLettuce.create().settings(defaults -> settings))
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
