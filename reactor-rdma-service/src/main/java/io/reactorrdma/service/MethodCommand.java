package io.reactorrdma.service;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.api.Blocking;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import reactor.core.publisher.Mono;

/**
 * One method of any object as a command, for a framework that finds the methods by itself. See
 * {@link RespServices#serve(String, Method, Class, Object)}.
 *
 * <p>Each setting changes this object. Set it up on one thread, and then pass it once to {@code
 * RespHandler.Builder.include}.
 */
public final class MethodCommand implements CommandSet {
  final RespServices services;
  final String command;
  final Method method;
  final Class<?> owner;
  final Object target;
  final List<MethodRoute.ErrorMapping> errorMappings;
  Method invocable;
  Object validated;
  Map<Integer, Class<?>[]> groups = Map.of();
  boolean blocking;
  boolean concurrent;
  int maxReplyElements;
  String limitName = "maxReplyElements";

  MethodCommand(
      RespServices services, String command, Method method, Class<?> owner, Object target) {
    this.services = services;
    this.command = command;
    this.method = method;
    this.owner = owner;
    this.target = target;
    errorMappings = new ArrayList<>(services.errorMappings);
    invocable = method;
    validated = target;
    blocking = services.blocking.test(method);
    maxReplyElements = services.maxReplyElements;
  }

  /** Returns the method as it is declared. */
  public Method method() {
    return method;
  }

  /** Says whether the method may block. One that is marked {@link Blocking} may in any case. */
  public MethodCommand blocking(boolean mayBlock) {
    blocking = mayBlock;
    return this;
  }

  /** Says whether a stock client's commands may overlap; see {@code Builder.concurrent}. */
  public MethodCommand concurrent(boolean mayOverlap) {
    concurrent = mayOverlap;
    return this;
  }

  /**
   * Says that the target is a proxy, or implements the declared method with one of its own.
   *
   * @param method the target's method, which is called in place of the declared one
   * @param behind the object behind the proxy, whose class has the constraints to validate
   */
  public MethodCommand proxied(Method method, Object behind) {
    invocable = requireNonNull(method, "method");
    validated = requireNonNull(behind, "behind");
    return this;
  }

  /** Validates some arguments as beans: for a parameter's index, the groups to validate it in. */
  public MethodCommand validationGroups(Map<Integer, Class<?>[]> byParameter) {
    groups = Map.copyOf(byParameter);
    return this;
  }

  /**
   * Adds a handler of the method's failures, which sees what the earlier ones leave. It gives the
   * error for the next handler or the caller, or nothing to leave the error as it is. A call that
   * has failed never becomes a success.
   */
  public MethodCommand onError(BiFunction<Request, Throwable, Mono<? extends Throwable>> handler) {
    errorMappings.add(requireNonNull(handler, "handler")::apply);
    return this;
  }

  /** Sets {@link RespServices#maxReplyElements}, and the name that its error gives the setting. */
  public MethodCommand maxReplyElements(int count, String settingName) {
    maxReplyElements = RespServices.positive("maxReplyElements", count);
    limitName = requireNonNull(settingName, "settingName");
    return this;
  }

  boolean mayBlock() {
    Class<?> own = validated.getClass();
    return blocking
        || Interfaces.isMarked(Blocking.class, owner, method)
        || Stream.of(own.getMethods())
            .filter(each -> each.getName().equals(invocable.getName()))
            .filter(each -> Arrays.equals(each.getParameterTypes(), invocable.getParameterTypes()))
            .anyMatch(each -> Interfaces.isMarked(Blocking.class, own, each));
  }

  /** Adds the route, or throws an {@link IllegalArgumentException} if a type cannot travel. */
  @Override
  public void addTo(RespHandler.Builder builder) {
    if (owner.isInterface()) {
      Interfaces.naming(owner, method, () -> new MethodRoute(this).addTo(builder));
    } else {
      new MethodRoute(this).addTo(builder);
    }
  }
}
