package io.reactorrdma.spring.test;

import io.reactorrdma.client.resp.CallInterceptor;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.RequestInterceptor;
import io.reactorrdma.service.RespCodec;
import io.reactorrdma.spring.RespController;
import io.reactorrdma.spring.RespServicesCustomizer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.springframework.boot.test.context.filter.annotation.StandardAnnotationCustomizableTypeExcludeFilter;
import org.springframework.util.ClassUtils;

/** Keeps the components that a {@link RespControllerTest} needs. */
final class SliceFilter
    extends StandardAnnotationCustomizableTypeExcludeFilter<RespControllerTest> {
  private static final List<String> IF_PRESENT =
      List.of(
          "org.springframework.web.bind.annotation.ControllerAdvice",
          "org.springframework.boot.jackson.JacksonComponent",
          "tools.jackson.databind.JacksonModule");

  SliceFilter(Class<?> testClass) {
    super(testClass);
  }

  @Override
  protected Set<Class<?>> getKnownIncludes() {
    Set<Class<?>> includes =
        new HashSet<>(
            List.of(
                RequestInterceptor.class,
                CallInterceptor.class,
                RespCodec.class,
                RespServicesCustomizer.class,
                CommandSet.class));
    ClassLoader loader = SliceFilter.class.getClassLoader();
    IF_PRESENT.stream()
        .filter(name -> ClassUtils.isPresent(name, loader))
        .forEach(name -> includes.add(ClassUtils.resolveClassName(name, loader)));
    if (getComponentIncludes().isEmpty()) {
      includes.add(RespController.class);
    }
    return includes;
  }

  @Override
  protected Set<Class<?>> getComponentIncludes() {
    return Set.copyOf(List.of(getAnnotation().getClassArray("controllers")));
  }
}
