package io.reactorrdma.spring.internal.lifecycle;

import io.reactorrdma.spring.internal.redis.RedisFactoryReplacer;
import io.reactorrdma.spring.internal.settings.Part;
import io.reactorrdma.verbs.RdmaProvider;
import java.lang.reflect.Method;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.annotation.SimpleReflectiveProcessor;

/** What the starter and the library reach by name. */
public final class RdmaRuntimeHints implements RuntimeHintsRegistrar {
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
    if (Part.REDIS.missingClass(loader).isEmpty()) {
      RedisFactoryReplacer.registerHints(hints);
    }
  }

  /** Tells Spring's AOT processing of a command's method, and of the types that Jackson binds. */
  public static final class Commands extends SimpleReflectiveProcessor {
    @Override
    protected void registerMethodHint(ReflectionHints hints, Method method) {
      super.registerMethodHint(hints, method);
      BindingReflectionHintsRegistrar bindings = new BindingReflectionHintsRegistrar();
      bindings.registerReflectionHints(hints, method.getGenericParameterTypes());
      bindings.registerReflectionHints(hints, method.getGenericReturnType());
    }
  }
}
