package io.reactorrdma.spring;

import io.reactorrdma.spring.internal.redis.RedisFactoryReplacer;
import io.reactorrdma.verbs.RdmaProvider;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.util.ClassUtils;

/** What the starter and the library reach by name. {@link RespCommand} has its own hints. */
final class RdmaRuntimeHints implements RuntimeHintsRegistrar {
  @Override
  public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
    hints
        .resources()
        .registerPattern("META-INF/native/reactor-rdma/*")
        .registerPattern("META-INF/services/" + RdmaProvider.class.getName());
    for (RdmaProvider provider : List.of(RdmaProvider.shm(), RdmaProvider.disni())) {
      hints
          .reflection()
          .registerType(provider.getClass(), MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS);
    }
    hints
        .reflection()
        .registerTypeIfPresent(
            loader,
            "org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory",
            MemberCategory.INVOKE_PUBLIC_METHODS,
            MemberCategory.ACCESS_DECLARED_FIELDS);
    if (ClassUtils.isPresent(
            "org.springframework.data.redis.connection.RedisConnectionFactory", loader)
        && ClassUtils.isPresent("io.lettuce.core.RedisClient", loader)) {
      RedisFactoryReplacer.registerHints(hints);
    }
  }
}
