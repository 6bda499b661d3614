package io.reactorrdma.service;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.internal.BeanValidation;
import io.reactorrdma.service.internal.Codecs;
import io.reactorrdma.service.internal.MethodRoutes;
import io.reactorrdma.service.internal.Replies;
import io.reactorrdma.service.internal.ServedMethod;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * One method of any object as a command, for a framework that finds the methods by itself. See
 * {@link RespServices#serve(String, Method, Class, Object)}.
 *
 * <p>Each setting changes this object. Set it up on one thread, and then pass it once to {@code
 * RespHandler.Builder.include}.
 */
public final class MethodCommand implements CommandSet {
  private final ServedMethod served;
  private final Codecs codecs;
  private final @Nullable BeanValidation validation;
  private Object validated;
  private Map<Integer, Class<?>[]> groups = Map.of();
  private int maxReplyElements;
  private String limitName = "maxReplyElements";

  MethodCommand(
      ServedMethod served,
      Object target,
      Codecs codecs,
      @Nullable BeanValidation validation,
      int maxReplyElements) {
    this.served = served;
    this.validated = target;
    this.codecs = codecs;
    this.validation = validation;
    this.maxReplyElements = maxReplyElements;
  }

  /** Says whether the method may block, as {@link RespServices#blocking} does. */
  public MethodCommand blocking(boolean mayBlock) {
    served.blocking(mayBlock);
    return this;
  }

  /** Says whether a stock client's commands may overlap; see {@code Builder.concurrent}. */
  public MethodCommand concurrent(boolean mayOverlap) {
    served.concurrent(mayOverlap);
    return this;
  }

  /**
   * Says that the target is a proxy.
   *
   * @param method the proxy's method, which is called in place of the declared one
   * @param behind the object behind the proxy, whose class has the constraints to validate
   */
  public MethodCommand proxied(Method method, Object behind) {
    served.invoking(method);
    validated = requireNonNull(behind, "behind");
    return this;
  }

  /** Validates some arguments as beans: for a parameter's index, the groups to validate it in. */
  public MethodCommand validationGroups(Map<Integer, Class<?>[]> byParameter) {
    groups = Map.copyOf(byParameter);
    return this;
  }

  /**
   * Adds a handler of the method's failures, which sees what the earlier ones leave. Its value is
   * the reply, no value is a null reply, and its error goes to the next handler or to the caller.
   */
  public MethodCommand onError(BiFunction<Request, Throwable, Mono<?>> handler) {
    Replies replies = new Replies(codecs);
    served.recovery(
        (request, error) ->
            handler.apply(request, error).map(replies::of).defaultIfEmpty(replies.of(null)));
    return this;
  }

  /** Sets {@link RespServices#maxReplyElements}, and the name that its error gives the setting. */
  public MethodCommand maxReplyElements(int count, String settingName) {
    maxReplyElements = RespServices.checkedReplyElements(count);
    limitName = requireNonNull(settingName, "settingName");
    return this;
  }

  /** Adds the route, or throws an {@link IllegalArgumentException} if a type cannot travel. */
  @Override
  public void addTo(RespHandler.Builder builder) {
    if (validation != null) {
      validation.applyTo(served, validated, groups);
    }
    new MethodRoutes(codecs, maxReplyElements, limitName).add(builder, served);
  }
}
