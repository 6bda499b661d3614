package io.reactorrdma.spring.internal.server;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.Session;
import io.reactorrdma.spring.internal.settings.ApplicationCodecs;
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
 * A controller's {@code @ExceptionHandler} methods, and then those of its advice. They choose the
 * error that the caller gets, and cannot make a failed call succeed. Only this class needs
 * spring-web on the class path. Thread-safe.
 */
final class ExceptionHandlers implements BiFunction<Request, Throwable, Mono<? extends Throwable>> {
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
  public Mono<? extends Throwable> apply(Request request, Throwable error) {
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
    return Mono.empty();
  }

  private static Optional<?> argument(Class<?> type, Request request, Throwable error) {
    return type == Session.class
        ? Optional.of(request.session())
        : Stream.iterate(error, cause -> cause != null, Throwable::getCause)
            .limit(MAX_CAUSES)
            .filter(type::isInstance)
            .findFirst();
  }

  private Mono<RespException> invoke(Object bean, Method method, Object[] arguments) {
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
        .map(Optional::<Object>of)
        .defaultIfEmpty(Optional.ofNullable(reason))
        .mapNotNull(body -> error(status, body.orElse(null)));
  }

  /**
   * An HTTP error gives its name as the code, and any other status gives ERR. Returns null if the
   * handler has said nothing, as one that only logs does.
   */
  private @Nullable RespException error(HttpStatusCode status, @Nullable Object body) {
    if (body instanceof RespException error) {
      return error;
    } else if (body instanceof RespValue reply && reply.isError()) {
      return new RespException(reply.asString());
    } else if (body instanceof ResponseEntity<?> entity) {
      return error(entity.getStatusCode(), entity.getBody());
    } else if (body instanceof ErrorResponse response) {
      return error(response.getStatusCode(), response.getBody());
    } else if (body instanceof ProblemDetail problem) {
      return error(
          problem.getStatus() == 0 ? status : HttpStatusCode.valueOf(problem.getStatus()),
          problem.getDetail());
    } else if (body == null && !status.isError()) {
      return null;
    }
    HttpStatus known = HttpStatus.resolve(status.value());
    String code =
        !status.isError() ? "ERR" : known == null ? "HTTP_" + status.value() : known.name();
    return new RespException(
        body == null ? code : code + " " + codecs.text(body).replaceAll("\\p{Cc}", " "));
  }
}
