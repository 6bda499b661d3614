package io.reactorrdma.testing;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.ClassTemplate;
import org.junit.jupiter.api.extension.AfterClassTemplateInvocationCallback;
import org.junit.jupiter.api.extension.BeforeClassTemplateInvocationCallback;
import org.junit.jupiter.api.extension.ClassTemplateInvocationContext;
import org.junit.jupiter.api.extension.ClassTemplateInvocationContextProvider;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/** Reactor's global hooks, each of which puts subscribers of its own between operators. */
public enum ReactorHooks {
  CONTEXT_PROPAGATION,
  OPERATOR_DEBUG,
  EACH_OPERATOR,
  LAST_OPERATOR;

  private static final String KEY = "test";

  /** Runs a class once for each hook, with that hook on. */
  @Target(ElementType.TYPE)
  @Retention(RetentionPolicy.RUNTIME)
  @ClassTemplate
  @ExtendWith(Invocations.class)
  public @interface Each {}

  static final class Invocations implements ClassTemplateInvocationContextProvider {
    @Override
    public boolean supportsClassTemplate(ExtensionContext context) {
      return true;
    }

    @Override
    public Stream<Invocation> provideClassTemplateInvocationContexts(ExtensionContext context) {
      return Stream.of(values()).map(Invocation::new);
    }
  }

  private record Invocation(ReactorHooks hook)
      implements ClassTemplateInvocationContext,
          BeforeClassTemplateInvocationCallback,
          AfterClassTemplateInvocationCallback {
    @Override
    public String getDisplayName(int index) {
      return hook.name();
    }

    @Override
    public List<Extension> getAdditionalExtensions() {
      return List.of(this);
    }

    @Override
    public void beforeClassTemplateInvocation(ExtensionContext context) {
      switch (hook) {
        case CONTEXT_PROPAGATION -> Hooks.enableAutomaticContextPropagation();
        case OPERATOR_DEBUG -> Hooks.onOperatorDebug();
        case EACH_OPERATOR -> Hooks.onEachOperator(KEY, opaque());
        case LAST_OPERATOR -> Hooks.onLastOperator(KEY, opaque());
      }
    }

    @Override
    public void afterClassTemplateInvocation(ExtensionContext context) {
      Hooks.disableAutomaticContextPropagation();
      Hooks.resetOnOperatorDebug();
      Hooks.resetOnEachOperator(KEY);
      Hooks.resetOnLastOperator(KEY);
    }
  }

  private static Function<? super Publisher<Object>, ? extends Publisher<Object>> opaque() {
    return Operators.<Object, Object>lift((source, actual) -> new PassThrough<>(actual));
  }

  /** What a tracing library adds: it passes every signal on, and cannot be scanned. */
  public static class PassThrough<T> implements CoreSubscriber<T> {
    protected final CoreSubscriber<? super T> actual;

    public PassThrough(CoreSubscriber<? super T> actual) {
      this.actual = actual;
    }

    @Override
    public Context currentContext() {
      return actual.currentContext();
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      actual.onSubscribe(subscription);
    }

    @Override
    public void onNext(T value) {
      actual.onNext(value);
    }

    @Override
    public void onError(Throwable error) {
      actual.onError(error);
    }

    @Override
    public void onComplete() {
      actual.onComplete();
    }
  }
}
