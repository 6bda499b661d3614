package io.reactorrdma.spring.internal.server;

import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.MethodCommand;
import io.reactorrdma.service.RespServices;
import io.reactorrdma.spring.RespCommand;
import io.reactorrdma.spring.RespController;
import io.reactorrdma.spring.internal.settings.ApplicationCodecs;
import jakarta.validation.Validator;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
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
import org.springframework.util.ClassUtils;
import org.springframework.validation.annotation.Validated;
import reactor.core.publisher.Mono;

/**
 * The routes of the {@link RespController} beans.
 *
 * @param maxBlockingCalls null for the default of {@link RespServices}
 */
record ControllerCommands(
    ApplicationContext context, int maxReplyElements, @Nullable Integer maxBlockingCalls)
    implements CommandSet {
  @Override
  public void addTo(RespHandler.Builder builder) {
    Collection<Object> controllers = context.getBeansWithAnnotation(RespController.class).values();
    if (!controllers.isEmpty()) {
      ApplicationCodecs codecs = new ApplicationCodecs(context);
      RespServices services = codecs.services();
      if (maxBlockingCalls != null) {
        services = services.maxBlockingCalls(maxBlockingCalls);
      }
      if (isPresent("jakarta.validation.Validator")) {
        services = Validation.addTo(services, context);
      }
      for (Object controller : controllers) {
        add(builder, controller, services, codecs);
      }
    }
  }

  private void add(
      RespHandler.Builder builder, Object bean, RespServices services, ApplicationCodecs codecs) {
    Class<?> owner = AopProxyUtils.ultimateTargetClass(bean);
    BiFunction<Request, Throwable, Mono<? extends Throwable>> handlers =
        isPresent("org.springframework.web.bind.annotation.ExceptionHandler")
            ? ExceptionHandlers.of(bean, owner, context, codecs)
            : null;
    MethodIntrospector.MetadataLookup<RespCommand> lookup =
        method -> AnnotatedElementUtils.findMergedAnnotation(method, RespCommand.class);
    MethodIntrospector.selectMethods(owner, lookup)
        .forEach(
            (method, command) -> {
              try {
                MethodCommand served =
                    services
                        .serve(command.value(), declarationOf(method), owner, bean)
                        // On the proxy, if there is one, so that its advice applies.
                        .proxied(
                            AopUtils.selectInvocableMethod(method, bean.getClass()),
                            Objects.requireNonNullElse(
                                AopProxyUtils.getSingletonTarget(bean), bean))
                        .validationGroups(groupsOf(method))
                        .maxReplyElements(
                            maxReplyElements, "reactor.rdma.server.max-reply-elements")
                        .blocking(command.blocking())
                        .concurrent(command.concurrent());
                builder.include(handlers == null ? served : served.onError(handlers));
              } catch (IllegalArgumentException | IllegalStateException e) {
                throw new IllegalStateException(
                    "Cannot serve @RespCommand(\"%s\") with %s.%s: %s"
                        .formatted(
                            command.value(), owner.getName(), method.getName(), e.getMessage()),
                    e);
              }
            });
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

  private static boolean isPresent(String type) {
    return ClassUtils.isPresent(type, ControllerCommands.class.getClassLoader());
  }

  /** Loaded only if Bean Validation is there. */
  private static final class Validation {
    static RespServices addTo(RespServices services, ApplicationContext context) {
      Validator validator = context.getBeanProvider(Validator.class).getIfUnique();
      return validator == null ? services : services.validator(validator);
    }
  }
}
