package io.reactorrdma.service.internal;

import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.client.resp.internal.QuickReply;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.Text;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Turns the methods of an interface into service calls. Immutable once created. */
public final class ServiceProxy implements InvocationHandler {
  private static final Object[] NO_ARGUMENTS = {};

  private final Class<?> type;
  private final RespClient client;
  private final Map<Method, RemoteMethod> methods = new HashMap<>();

  private ServiceProxy(Class<?> type, RespClient client) {
    this.type = type;
    this.client = client;
  }

  /** Returns a client, or throws an {@link IllegalArgumentException} that names a bad method. */
  public static <T> T create(
      Class<T> type, RespClient client, Codecs codecs, Function<Method, @Nullable String> names) {
    ServiceProxy handler = new ServiceProxy(type, client);
    Types.forEachCommand(
        type,
        names,
        (method, command) ->
            handler.methods.put(method, handler.new RemoteMethod(method, command, codecs)));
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

  private final class RemoteMethod {
    private final Method method;
    private final String name;
    private final MethodParameters parameters;
    private final Result result;
    private final ReplyReaders.Reader reader;

    RemoteMethod(Method method, String command, Codecs codecs) {
      this.method = method;
      name = command.split(" ", 2)[0];
      parameters = new MethodParameters(method, type, command, codecs);
      result = Result.of(method, type);
      reader = new ReplyReaders(codecs).of(result.value());
      Class<?> returned = method.getReturnType();
      if (result.kind() != Result.Kind.PLAIN
          && !returned.isAssignableFrom(Mono.class)
          && !returned.isAssignableFrom(Flux.class)
          && !returned.isAssignableFrom(CompletableFuture.class)) {
        throw new IllegalArgumentException(
            "A client cannot make a "
                + returned.getName()
                + ". Use Mono, Flux or CompletableFuture");
      }
    }

    @Nullable Object call(Object[] arguments) throws Throwable {
      Object[] words = parameters.write(arguments);
      if (result.kind() == Result.Kind.STREAM) {
        return client.stream(name, words).mapNotNull(this::read);
      }
      Mono<Object> value =
          QuickReply.through(client.request(name, words), reply -> reply.mapNotNull(this::read));
      return switch (result.kind()) {
        case PLAIN -> await(value);
        case FUTURE -> value.toFuture();
        default -> method.getReturnType() == Flux.class ? value.flux() : value;
      };
    }

    private @Nullable Object await(Mono<Object> value) throws Throwable {
      try {
        return value.block();
      } catch (RuntimeException e) {
        Throwable cause = Exceptions.unwrap(e);
        throw Arrays.stream(method.getExceptionTypes()).anyMatch(kind -> kind.isInstance(cause))
            ? cause
            : e;
      }
    }

    private @Nullable Object read(RespValue reply) {
      try {
        Object value = reader.read(reply);
        if (value == null
            && method.getReturnType().isPrimitive()
            && method.getReturnType() != void.class) {
          throw new IOException("it is null");
        }
        return value;
      } catch (IOException | RuntimeException e) {
        throw new IllegalStateException(
            "The reply to %s is not a valid %s: %s. Check that both ends have the same signature"
                .formatted(
                    name,
                    Types.name(result.value()),
                    Text.printable(String.valueOf(e.getMessage()))),
            e);
      }
    }
  }
}
