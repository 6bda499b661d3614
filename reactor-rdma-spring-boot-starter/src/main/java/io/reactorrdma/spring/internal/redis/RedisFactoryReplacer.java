package io.reactorrdma.spring.internal.redis;

import io.reactorrdma.client.lettuce.RdmaLettuce;
import io.reactorrdma.spring.internal.settings.Part;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.DestructionAwareBeanPostProcessor;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Swaps each connection factory, before it starts, for one that is the same but for its transport.
 * So Boot still reads {@code spring.data.redis.*}, and runs its customizers.
 */
public final class RedisFactoryReplacer implements DestructionAwareBeanPostProcessor {
  private static final Logger log = LoggerFactory.getLogger(RedisFactoryReplacer.class);

  private final ObjectProvider<RdmaLettuce> lettuce;
  private final boolean on;
  private final Map<Object, LettuceConnectionFactory> replacements = new ConcurrentHashMap<>();

  /**
   * Takes the source of RDMA clients lazily, since a post-processor is made before other beans.
   * Unless it is {@code on}, it changes nothing.
   */
  RedisFactoryReplacer(ObjectProvider<RdmaLettuce> lettuce, boolean on) {
    this.lettuce = lettuce;
    this.on = on;
  }

  /** Names the fields that it reads by reflection. */
  public static void registerHints(RuntimeHints hints) {
    PrivateField.ALL.forEach(field -> hints.reflection().registerField(field.find()));
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (!on || !(bean instanceof RedisConnectionFactory)) {
      return bean;
    } else if (bean.getClass() != LettuceConnectionFactory.class) {
      throw refusal(
          "The bean '%s' is a %s, and only a plain LettuceConnectionFactory can be moved to RDMA. Use one, and set spring.data.redis.client-type to lettuce"
              .formatted(name, bean.getClass().getName()));
    }
    LettuceConnectionFactory original = (LettuceConnectionFactory) bean;
    if (original.isRunning()) {
      throw refusal(
          "The bean '%s' has already started on TCP. Leave its start() and afterPropertiesSet() to Spring"
              .formatted(name));
    }
    LettuceConnectionFactory replacement = new RdmaConnectionFactory(original, lettuce.getObject());
    replacements.put(original, replacement);
    log.info(
        "The Redis connection factory '{}' connects over RDMA, or over shared memory to a loopback address, as reactor.rdma.redis.mode allows",
        name);
    return replacement;
  }

  private static RuntimeException refusal(String reason) {
    return new InvalidConfigurationPropertyValueException(Part.REDIS.property(), true, reason);
  }

  @Override
  public boolean requiresDestruction(Object bean) {
    return replacements.containsKey(bean);
  }

  /** Spring destroys the bean that it made, and not the one that took its place. */
  @Override
  public void postProcessBeforeDestruction(Object bean, String name) {
    LettuceConnectionFactory replacement = replacements.remove(bean);
    if (replacement != null) {
      replacement.destroy();
    }
  }
}
