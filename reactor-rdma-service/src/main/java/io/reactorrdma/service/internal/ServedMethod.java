package io.reactorrdma.service.internal;

import io.reactorrdma.server.resp.Request;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;

/** A method to serve, and how. It is set up on one thread, and not changed once it has a route. */
public final class ServedMethod {
  /**
   * Gives the error to put in the place of a call's, or nothing to leave it. It stays a failure.
   */
  public interface ErrorMapping extends BiFunction<Request, Throwable, Mono<? extends Throwable>> {}

  final String command;
  final Method method;
  final Class<?> owner;
  final List<ErrorMapping> errorMappings = new ArrayList<>();
  Method invocable;
  boolean blocking;
  boolean concurrent;
  Consumer<@Nullable Object[]> check = arguments -> {};

  private final Object target;

  /** Takes a method, the class that binds its type variables, and the object to call it on. */
  public ServedMethod(String command, Method method, Class<?> owner, Object target) {
    this.command = command;
    this.method = method;
    this.owner = owner;
    this.target = target;
    this.invocable = method;
    method.trySetAccessible();
  }

  public ServedMethod blocking(boolean mayBlock) {
    blocking = mayBlock;
    return this;
  }

  public ServedMethod concurrent(boolean mayOverlap) {
    concurrent = mayOverlap;
    return this;
  }

  /** Calls this method in place of the declared one, as a proxy may need. */
  public ServedMethod invoking(Method other) {
    invocable = other;
    other.trySetAccessible();
    return this;
  }

  /** Adds a mapping, which sees what the earlier ones leave. */
  public ServedMethod mapErrors(ErrorMapping mapping) {
    errorMappings.add(mapping);
    return this;
  }

  @Nullable Object invoke(@Nullable Object[] arguments) {
    check.accept(arguments);
    try {
      return invocable.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw Exceptions.propagate(e.getTargetException());
    } catch (IllegalAccessException e) {
      throw new IllegalStateException("Open the package of " + method + " to reactor-rdma", e);
    }
  }
}
