package io.reactorrdma.spring.internal.server;

import io.reactorrdma.api.RespService;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.MethodCommand;
import io.reactorrdma.service.RespServices;
import io.reactorrdma.spring.RespCommand;
import io.reactorrdma.spring.RespController;
import io.reactorrdma.spring.internal.client.CommandNames;
import io.reactorrdma.spring.internal.security.SecuredMethods;
import io.reactorrdma.spring.internal.settings.ApplicationCodecs;
import io.reactorrdma.spring.internal.settings.Libraries;
import jakarta.validation.Validator;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.validation.annotation.Validated;
import reactor.core.publisher.Mono;

/** The routes of the {@link RespController} beans. */
record ControllerCommands(
    ApplicationContext context,
    RespServices services,
    ApplicationCodecs codecs,
    int maxReplyElements)
    implements CommandSet {
  /** Returns these settings with the application's validation and security, if it has them. */
  static RespServices checking(RespServices services, ApplicationContext context) {
    RespServices valid = Libraries.VALIDATION ? Validation.addTo(services, context) : services;
    return Libraries.SECURITY ? SecuredMethods.addTo(valid, context) : valid;
  }

  @Override
  public void addTo(RespHandler.Builder builder) {
    for (Object controller : context.getBeansWithAnnotation(RespController.class).values()) {
      add(builder, controller);
    }
  }

  private void add(RespHandler.Builder builder, Object bean) {
    Class<?> owner = AopProxyUtils.ultimateTargetClass(bean);
    BiFunction<Request, Throwable, Mono<? extends Throwable>> handlers =
        Libraries.WEB ? ExceptionHandlers.of(bean, owner, context, codecs) : null;
    Consumer<MethodCommand> include =
        served -> {
          if (handlers != null) {
            served.onError(handlers);
          }
          builder.include(Libraries.SECURITY ? served.onError(SecuredMethods::refusal) : served);
        };
    // A @RespCommand that a service's interface has is served with the rest of that service.
    Set<Method> named = new HashSet<>();
    for (Class<?> type : servicesOf(owner)) {
      for (MethodCommand served : CommandNames.of(type, services).commands(type, bean)) {
        Method method = AopUtils.getMostSpecificMethod(served.method(), owner);
        if (markOf(served.method()) != null) {
          named.add(method);
        }
        naming(type.getName(), owner, method, () -> include.accept(on(bean, method, served)));
      }
    }
    MethodIntrospector.MetadataLookup<RespCommand> lookup =
        method -> named.contains(method) ? null : markOf(method);
    MethodIntrospector.selectMethods(owner, lookup)
        .forEach(
            (method, mark) ->
                naming(
                    "@RespCommand(\"%s\")".formatted(mark.value()),
                    owner,
                    method,
                    () -> {
                      Method declared = declarationOf(method);
                      include.accept(
                          on(bean, method, services.serve(mark.value(), declared, owner, bean)));
                    }));
  }

  /** Returns the {@link RespService} interfaces of a class, at any depth. */
  private static List<Class<?>> servicesOf(Class<?> owner) {
    return MergedAnnotations.from(owner, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY).stream(
            RespService.class)
        .<Class<?>>map(found -> (Class<?>) Objects.requireNonNull(found.getSource()))
        .distinct()
        .toList();
  }

  private MethodCommand on(Object bean, Method method, MethodCommand served) {
    served
        // On the proxy, if there is one, so that its advice applies.
        .proxied(
            AopUtils.selectInvocableMethod(method, bean.getClass()),
            Objects.requireNonNullElse(AopProxyUtils.getSingletonTarget(bean), bean))
        .validationGroups(groupsOf(method))
        .maxReplyElements(maxReplyElements, "reactor.rdma.server.max-reply-elements");
    RespCommand mark = markOf(method);
    if (mark != null) {
      served.concurrent(mark.concurrent());
    }
    return mark != null && mark.blocking() ? served.blocking(true) : served;
  }

  private static @Nullable RespCommand markOf(Method method) {
    return AnnotatedElementUtils.findMergedAnnotation(method, RespCommand.class);
  }

  /** Adds to a refusal what was to be served, and with which method. */
  private static void naming(String what, Class<?> owner, Method method, Runnable serving) {
    try {
      serving.run();
    } catch (IllegalArgumentException | IllegalStateException e) {
      throw new IllegalStateException(
          "Cannot serve %s with %s.%s: %s"
              .formatted(what, owner.getName(), method.getName(), e.getMessage()),
          e);
    }
  }

  /**
   * Returns the interface's method if a controller implements one that has {@link RespCommand}.
   * Callers go by its types and names, which the controller's own may narrow or change.
   */
  private static Method declarationOf(Method method) {
    return MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY).stream(
            RespCommand.class)
        .map(MergedAnnotation::getSource)
        .filter(Method.class::isInstance)
        .map(Method.class::cast)
        .filter(source -> source.getDeclaringClass().isInterface())
        .findFirst()
        .orElse(method);
  }

  private static Map<Integer, Class<?>[]> groupsOf(Method method) {
    Map<Integer, Class<?>[]> groups = new HashMap<>();
    // These have the annotations of the interface's method too.
    for (MethodParameter parameter : new AnnotatedMethod(method).getMethodParameters()) {
      Validated validated = parameter.getParameterAnnotation(Validated.class);
      if (validated != null) {
        groups.put(parameter.getParameterIndex(), validated.value());
      }
    }
    return groups;
  }

  /** Loaded only if Bean Validation is there. */
  private static final class Validation {
    static RespServices addTo(RespServices services, ApplicationContext context) {
      Validator validator = context.getBeanProvider(Validator.class).getIfUnique();
      return validator == null ? services : services.validator(validator);
    }
  }
}
