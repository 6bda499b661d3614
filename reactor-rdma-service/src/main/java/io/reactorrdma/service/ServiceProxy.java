package io.reactorrdma.service;

import io.reactorrdma.client.resp.RespClient;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns the methods of an interface into service calls. Immutable once created. */
final class ServiceProxy implements InvocationHandler {
  private static final Object[] NO_ARGUMENTS = {};

  private final Class<?> type;
  private final Map<Method, RemoteMethod> methods = new HashMap<>();

  private ServiceProxy(Class<?> type) {
    this.type = type;
  }

  /** Returns a client, or throws an {@link IllegalArgumentException} that names a bad method. */
  static <T> T create(Class<T> type, RespClient client, RespServices services) {
    ServiceProxy handler = new ServiceProxy(type);
    Interfaces.forEachCommand(
        type,
        services.names,
        (command, method, alike) -> {
          RemoteMethod remote = new RemoteMethod(client, command, method, type, services);
          alike.forEach(each -> handler.methods.put(each, remote));
        });
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] given)
      throws Throwable {
    Object[] arguments = given == null ? NO_ARGUMENTS : given;
    RemoteMethod remote = methods.get(method);
    if (remote != null) {
      return remote.call(arguments);
    } else if (method.isDefault()) {
      // InvocationHandler.invokeDefault would refuse an interface that is not public.
      Class<?> declaring = method.getDeclaringClass();
      return MethodHandles.privateLookupIn(declaring, MethodHandles.lookup())
          .unreflectSpecial(method, declaring)
          .asFixedArity()
          .bindTo(proxy)
          .invokeWithArguments(arguments);
    }
    return switch (method.getName()) {
      case "equals" -> proxy == arguments[0];
      case "hashCode" -> System.identityHashCode(proxy);
      default -> "RESP client of " + type.getName();
    };
  }
}
