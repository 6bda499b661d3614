package io.reactorrdma.service;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.service.internal.form.Forms;
import io.reactorrdma.service.internal.form.Shape;
import io.reactorrdma.service.internal.form.Types;
import io.reactorrdma.service.internal.form.Word;
import jakarta.validation.Validator;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Serves a Java interface as RESP commands, and calls one. Immutable: each setting returns a copy.
 *
 * <pre>{@code
 * RespServices services = RespServices.create().codec(JsonCodec.create());
 *
 * RespHandler handler = RespHandler.builder().include(services.serve(Quotes.class, impl)).build();
 * Quotes quotes = services.client(Quotes.class, respClient);
 * }</pre>
 *
 * <p>Each abstract method is the command of its name. Text, bytes, numbers, booleans and enums
 * travel in RESP's own forms, and other types through a {@link RespCodec}. A method returns a
 * value, a {@code Mono}, a {@code CompletionStage} or, for a stream, a {@code Flux}. A {@link
 * RespException} reaches the caller as it is, and any other error as one that hides its message.
 */
public final class RespServices {
  // No field changes once a copy has been returned.
  List<Forms.Codec> codecs = List.of();
  Predicate<Method> blocking = method -> false;
  @Nullable BeanValidation validation;
  List<MethodRoute.ErrorMapping> errorMappings = List.of();
  int maxReplyElements = 65_536;
  BlockingCalls blockingCalls;
  private Function<Method, @Nullable String> names =
      method -> method.isDefault() ? null : method.getName().toUpperCase(Locale.ROOT);

  private RespServices(BlockingCalls blockingCalls) {
    this.blockingCalls = blockingCalls;
  }

  /** Returns the defaults, which have no codec. */
  public static RespServices create() {
    return new RespServices(new BlockingCalls(null));
  }

  /** Adds a codec. The first that supports a type gets it, so add JSON last. */
  public RespServices codec(RespCodec codec) {
    requireNonNull(codec, "codec");
    Forms.Codec added =
        codec instanceof JsonCodec json
            ? json.examining()
            : new Forms.Codec(codec::supports, (type, use) -> wordOf(codec, type), false);
    return with(copy -> copy.codecs = append(codecs, added));
  }

  /** Of a user's codec, a peer can compare only the type's name. */
  private static Word wordOf(RespCodec codec, Type type) {
    return Word.of(
        Shape.of(Types.name(type) + " from a codec"),
        (value, typed) -> codec.encode(value, type),
        (word, decoding) -> codec.decode(word, type));
  }

  /**
   * Sets the command of each method: one word, or two for a subcommand. Null leaves a default
   * method to run at the caller.
   */
  public RespServices commandNames(Function<Method, @Nullable String> names) {
    return with(copy -> copy.names = requireNonNull(names, "names"));
  }

  /**
   * Says which of the served methods may block. Each such call has a thread of its own, and is
   * interrupted if it is cancelled. All others run on an event loop.
   */
  public RespServices blocking(Predicate<Method> mayBlock) {
    return with(copy -> copy.blocking = requireNonNull(mayBlock, "mayBlock"));
  }

  /**
   * Sets how many blocking calls may run at once, in all that is served with the returned settings.
   * One more gets the error {@code BUSY} and is not run. The default is 2,048. It is 16,384, on
   * virtual threads, if the JVM has those and the system property {@code
   * reactor.schedulers.defaultBoundedElasticOnVirtualThreads} is true.
   *
   * @throws IllegalArgumentException if the count is not positive
   */
  public RespServices maxBlockingCalls(int count) {
    return with(
        copy -> copy.blockingCalls = new BlockingCalls(positive("maxBlockingCalls", count)));
  }

  /** Checks the Bean Validation constraints on a served method's parameters before each call. */
  public RespServices validator(Validator validator) {
    return with(copy -> copy.validation = new BeanValidation(validator));
  }

  /** Gives callers an error of your own for one type of exception. The first match counts. */
  public <E extends Throwable> RespServices onError(
      Class<E> type, Function<? super E, RespException> toError) {
    MethodRoute.ErrorMapping mapping =
        (request, error) ->
            type.isInstance(error) && !(error instanceof RespException)
                ? Mono.justOrEmpty(toError.apply(type.cast(error)))
                : Mono.empty();
    return with(copy -> copy.errorMappings = append(errorMappings, mapping));
  }

  /**
   * Sets how many elements of a {@code Flux} are collected for a caller that cannot stream, such as
   * valkey-cli. The default is 65,536.
   *
   * @throws IllegalArgumentException if the count is not positive
   */
  public RespServices maxReplyElements(int count) {
    return with(copy -> copy.maxReplyElements = positive("maxReplyElements", count));
  }

  static int positive(String setting, int count) {
    if (count < 1) {
      throw new IllegalArgumentException(setting + " must be at least 1, not " + count);
    }
    return count;
  }

  /**
   * Returns the commands of an interface, for {@code RespHandler.Builder.include}, which throws an
   * {@link IllegalArgumentException} if a method cannot be served. The implementation is called
   * from several threads at once.
   */
  public <T> CommandSet serve(Class<T> type, T implementation) {
    requireNonNull(implementation, "implementation");
    return builder -> {
      Map<String, Method> served = new HashMap<>();
      Interfaces.forEachCommand(
          type,
          names,
          (command, method, alike) -> {
            Method other = served.put(command.toUpperCase(Locale.ROOT), method);
            if (other != null) {
              throw new IllegalArgumentException(
                  "%s is also the command of %s. A command cannot be overloaded, so rename one"
                      .formatted(command, other));
            }
            serve(command, method, type, implementation).addTo(builder);
          });
    };
  }

  /**
   * Returns one method as a command, with these settings.
   *
   * @param command one word, or two for a subcommand
   * @param method the interface's method if typed callers share one, and else the target's own
   * @param owner the class that binds the method's type variables
   * @param target the object to call the method on
   */
  public MethodCommand serve(String command, Method method, Class<?> owner, Object target) {
    return new MethodCommand(this, command, method, owner, target);
  }

  /**
   * Returns an implementation of an interface whose methods are service calls; see {@link
   * RespClient#request} and {@link RespClient#stream}. It is thread-safe, and signals on an event
   * loop. A method that returns a plain value blocks, so never call one on an event loop.
   *
   * @throws IllegalArgumentException if the type is not an interface, or a method cannot be called
   */
  public <T> T client(Class<T> type, RespClient client) {
    return ServiceProxy.create(type, requireNonNull(client, "client"), new Forms(codecs), names);
  }

  private static <T> List<T> append(List<T> list, T last) {
    List<T> longer = new ArrayList<>(list);
    longer.add(last);
    return List.copyOf(longer);
  }

  private RespServices with(Consumer<RespServices> change) {
    RespServices copy = new RespServices(blockingCalls);
    copy.codecs = codecs;
    copy.names = names;
    copy.blocking = blocking;
    copy.validation = validation;
    copy.errorMappings = errorMappings;
    copy.maxReplyElements = maxReplyElements;
    change.accept(copy);
    return copy;
  }
}
