package io.reactorrdma.spring.internal.server;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.Session;
import io.reactorrdma.spring.internal.codec.ApplicationCodecs;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.support.AopUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;
import reactor.core.publisher.Mono;

/**
 * A controller's {@code @ExceptionHandler} methods, and then those of its advice. Only this class
 * needs spring-web on the class path. Thread-safe.
 */
final class ExceptionHandlers implements BiFunction<Request, Throwable, Mono<?>> {
  private static final int MAX_CAUSES = 16;

  private record Source(Supplier<Object> bean, ExceptionHandlerMethodResolver methods) {}

  private final List<Source> sources = new ArrayList<>();
  private final ApplicationCodecs codecs;

  private ExceptionHandlers(ApplicationCodecs codecs) {
    this.codecs = codecs;
  }

  /** Returns null if no handler applies to the controller. */
  static @Nullable ExceptionHandlers of(
      Object controller, Class<?> type, ApplicationContext context, ApplicationCodecs codecs) {
    ExceptionHandlers handlers = new ExceptionHandlers(codecs);
    handlers.add(() -> controller, type);
    for (ControllerAdviceBean advice : ControllerAdviceBean.findAnnotatedBeans(context)) {
      Class<?> adviceType = advice.getBeanType();
      if (adviceType != null && advice.isApplicableToBeanType(type)) {
        handlers.add(advice::resolveBean, adviceType);
      }
    }
    return handlers.sources.isEmpty() ? null : handlers;
  }

  private void add(Supplier<Object> bean, Class<?> type) {
    ExceptionHandlerMethodResolver methods = new ExceptionHandlerMethodResolver(type);
    if (methods.hasExceptionMappings()) {
      sources.add(new Source(bean, methods));
    }
  }

  @Override
  public Mono<?> apply(Request request, Throwable error) {
    for (Source source : sources) {
      Method method = source.methods.resolveMethodByThrowable(error);
      // A RespException is already an answer, so a handler of all exceptions leaves it alone.
      if (method == null
          || (error instanceof RespException
              && method.equals(
                  source.methods.resolveMethodByExceptionType(RuntimeException.class)))) {
        continue;
      }
      List<Object> arguments =
          Stream.of(method.getParameterTypes())
              .<Object>flatMap(type -> argument(type, request, error).stream())
              .toList();
      // One that needs more, such as a ServerWebExchange, is for HTTP alone.
      if (arguments.size() == method.getParameterCount()) {
        return invoke(source.bean.get(), method, arguments.toArray());
      }
    }
    return Mono.error(error);
  }

  private static Optional<?> argument(Class<?> type, Request request, Throwable error) {
    return type == Session.class
        ? Optional.of(request.session())
        : Stream.iterate(error, cause -> cause != null, Throwable::getCause)
            .limit(MAX_CAUSES)
            .filter(type::isInstance)
            .findFirst();
  }

  private Mono<?> invoke(Object bean, Method method, Object[] arguments) {
    Method target = AopUtils.selectInvocableMethod(method, bean.getClass());
    ReflectionUtils.makeAccessible(target);
    Object returned = ReflectionUtils.invokeMethod(target, bean, arguments);
    Mono<?> value =
        returned instanceof Publisher<?> later
            ? Mono.from(later)
            : returned instanceof CompletionStage<?> later
                ? Mono.fromCompletionStage(later)
                : Mono.justOrEmpty(returned);
    ResponseStatus marked =
        AnnotatedElementUtils.findMergedAnnotation(method, ResponseStatus.class);
    HttpStatusCode status = marked == null ? HttpStatus.OK : marked.code();
    String reason = marked == null || marked.reason().isEmpty() ? null : marked.reason();
    return value
        .map(body -> reply(status, body))
        .switchIfEmpty(Mono.fromSupplier(() -> reply(status, reason)));
  }

  /** What would be an HTTP error becomes an error whose code is the status's name. */
  private Object reply(HttpStatusCode status, @Nullable Object body) {
    if (body instanceof RespException error) {
      throw error;
    } else if (body instanceof ResponseEntity<?> entity) {
      return reply(entity.getStatusCode(), entity.getBody());
    } else if (body instanceof ErrorResponse response) {
      return reply(response.getStatusCode(), response.getBody());
    } else if (body instanceof ProblemDetail problem) {
      return reply(HttpStatusCode.valueOf(problem.getStatus()), problem.getDetail());
    } else if (!status.isError()) {
      return body == null ? RespValue.nil() : body;
    }
    HttpStatus known = HttpStatus.resolve(status.value());
    String code = known == null ? "HTTP_" + status.value() : known.name();
    throw new RespException(
        body == null ? code : code + " " + codecs.text(body).replaceAll("\\p{Cc}", " "));
  }
}
