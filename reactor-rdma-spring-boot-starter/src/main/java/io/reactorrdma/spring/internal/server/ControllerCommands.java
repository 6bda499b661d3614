package io.reactorrdma.spring.internal.server;

import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.spring.RespCommand;
import io.reactorrdma.spring.RespController;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ReflectionUtils;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The routes of the {@link RespController} beans. */
public final class ControllerCommands implements CommandSet {
  private final Collection<Object> controllers;
  private final int maxReplyElements;

  /** Takes the controllers, and the most elements that a {@code Flux} in a reply may have. */
  public ControllerCommands(Collection<Object> controllers, int maxReplyElements) {
    this.controllers = controllers;
    this.maxReplyElements = maxReplyElements;
  }

  @Override
  public void addTo(RespHandler.Builder builder) {
    MethodIntrospector.MetadataLookup<RespCommand> lookup =
        method -> AnnotatedElementUtils.findMergedAnnotation(method, RespCommand.class);
    for (Object controller : controllers) {
      Class<?> owner = AopProxyUtils.ultimateTargetClass(controller);
      MethodIntrospector.selectMethods(owner, lookup)
          .forEach(
              (method, command) -> {
                try {
                  add(builder, controller, owner, method, command);
                } catch (IllegalArgumentException | IllegalStateException e) {
                  throw new IllegalStateException(
                      "Cannot serve @RespCommand(\"%s\") with %s.%s: %s"
                          .formatted(
                              command.value(), owner.getName(), method.getName(), e.getMessage()),
                      e);
                }
              });
    }
  }

  private void add(
      RespHandler.Builder builder,
      Object bean,
      Class<?> owner,
      Method method,
      RespCommand command) {
    MethodParameters arguments =
        new MethodParameters(method, owner, command.value().contains(" ") ? 2 : 1);
    ResolvableType result = ResolvableType.forMethodReturnType(method, owner);
    // On the proxy, if there is one, so that its advice applies.
    Method target = AopUtils.selectInvocableMethod(method, bean.getClass());
    ReflectionUtils.makeAccessible(target);
    Function<Request, @Nullable Object> call =
        request -> ReflectionUtils.invokeMethod(target, bean, arguments.of(request));

    if (!command.blocking() && !command.concurrent() && !Replies.isDeferred(result)) {
      builder.immediate(
          command.value(), arguments.arity(), call.andThen(Replies.immediate(result)));
      return;
    }
    Function<Request, Mono<RespValue>> onLoop =
        call.andThen(Replies.deferred(result, maxReplyElements));
    Function<Request, Mono<RespValue>> handler =
        command.blocking()
            ? request ->
                Mono.defer(() -> onLoop.apply(request)).subscribeOn(Schedulers.boundedElastic())
            : onLoop;
    if (command.concurrent()) {
      builder.concurrent(command.value(), arguments.arity(), handler);
    } else {
      builder.command(command.value(), arguments.arity(), handler);
    }
  }
}
