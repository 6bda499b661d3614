package io.reactorrdma.service;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.api.Blocking;
import io.reactorrdma.api.RespService;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.internal.form.Forms;
import io.reactorrdma.service.internal.form.Shape;
import io.reactorrdma.service.internal.form.Types;
import io.reactorrdma.service.internal.form.Word;
import jakarta.validation.Validator;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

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
 * <p>Each abstract method is {@linkplain #commandOf a command}. Text, bytes, buffers, numbers,
 * booleans and enums travel in RESP's own forms, and other types through a {@link RespCodec}. A
 * method returns a value, a {@code Mono}, a {@code CompletionStage} or, for a stream, a {@code
 * Flux}. A {@code Flux} parameter is an upload. Kotlin's {@code suspend} and {@code Flow} stand for
 * {@code Mono} and {@code Flux}.
 *
 * <p>A {@link RespException} reaches the caller as it is, and so does an exception that the method
 * declares or that is {@linkplain #error(Class) registered}. Any other hides its message.
 *
 * <p>A {@code ByteBuf} or {@code DataBuffer} argument is lent until the call ends: its caller
 * releases it then, and a handler that wants it for longer retains it. A buffer that is a result,
 * or an element of a stream or an upload, is handed over, and whoever gets it releases it.
 */
public final class RespServices {
  // No field changes once a copy has been returned.
  List<Forms.Codec> codecs = List.of();
  Predicate<Method> blocking = method -> false;
  @Nullable BeanValidation validation;
  List<MethodRoute.ErrorMapping> errorMappings = List.of();
  int maxReplyElements = 65_536;
  BlockingCalls blockingCalls;
  Interfaces.Names names = Interfaces::commandOf;
  Map<Class<? extends Throwable>, String> errors = Map.of();
  List<Function<ContextView, ? extends AutoCloseable>> threadScopes = List.of();
  @Nullable Function<Context, Context> callerContext;

  private RespServices(BlockingCalls blockingCalls) {
    this.blockingCalls = blockingCalls;
  }

  /** Returns the defaults, which have no codec. */
  public static RespServices create() {
    return new RespServices(new BlockingCalls(BlockingCalls.DEFAULTS));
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
    requireNonNull(names, "names");
    return with(copy -> copy.names = (type, method) -> names.apply(method));
  }

  /**
   * Returns the usual command of an interface's method, or null for a default method. It is the
   * method's name, after that of the service if the interface is a {@link RespService} or the name
   * is one that changes a connection, such as {@code watch}.
   */
  public static @Nullable String commandOf(Class<?> type, Method method) {
    return Interfaces.commandOf(type, method);
  }

  /**
   * Says which served methods may block, besides those marked {@link Blocking}. Each such call has
   * a thread of its own, and is interrupted if it is cancelled. All others run on an event loop.
   */
  public RespServices blocking(Predicate<Method> mayBlock) {
    return with(copy -> copy.blocking = requireNonNull(mayBlock, "mayBlock"));
  }

  /**
   * Sets where blocking methods run. The default is virtual threads on Java 21 and later, and else
   * a pool that grows and shrinks. A call that the executor rejects gets the error {@code BUSY},
   * and is not run. Closing the executor is up to you.
   */
  public RespServices blockingExecutor(Executor executor) {
    BlockingCalls.Settings old = blockingCalls.settings;
    return withBlocking(requireNonNull(executor, "executor"), old.maxRunning(), old.maxQueued());
  }

  /**
   * Sets how many blocking calls the executor is given at once, in all that is served with the
   * returned settings. The default is 2,048, or 16,384 on the default virtual threads.
   *
   * @throws IllegalArgumentException if the count is not positive
   */
  public RespServices maxBlockingCalls(int count) {
    BlockingCalls.Settings old = blockingCalls.settings;
    return withBlocking(old.executor(), positive("maxBlockingCalls", count), old.maxQueued());
  }

  /**
   * Sets how many blocking calls may wait beyond {@link #maxBlockingCalls}. One more gets the error
   * {@code BUSY}, and is not run. The default is 1,024.
   *
   * @throws IllegalArgumentException if the count is negative
   */
  public RespServices maxQueuedCalls(int count) {
    if (count < 0) {
      throw new IllegalArgumentException("maxQueuedCalls must be at least 0, not " + count);
    }
    BlockingCalls.Settings old = blockingCalls.settings;
    return withBlocking(old.executor(), old.maxRunning(), count);
  }

  private RespServices withBlocking(
      @Nullable Executor executor, @Nullable Integer maxRunning, int maxQueued) {
    BlockingCalls.Settings settings = new BlockingCalls.Settings(executor, maxRunning, maxQueued);
    return with(copy -> copy.blockingCalls = new BlockingCalls(settings));
  }

  /**
   * Adds something to open on the thread that calls a served method, and to close when the method
   * returns, such as a thread-local identity. It is given the call's Reactor context, with what the
   * server's interceptors wrote. It may run on an event loop, so it must not block.
   */
  public RespServices threadScope(Function<ContextView, ? extends AutoCloseable> open) {
    return with(copy -> copy.threadScopes = append(threadScopes, requireNonNull(open, "open")));
  }

  /**
   * Adds a change to the Reactor context of each call of a client, which is made on the subscribing
   * thread. Copy a thread-local value here if an interceptor needs it: interceptors run again, on
   * an event loop, when a server with another version of the interface asks for the call's
   * signature.
   */
  public RespServices callerContext(Function<Context, Context> change) {
    requireNonNull(change, "change");
    return with(
        copy ->
            copy.callerContext = callerContext == null ? change : callerContext.andThen(change));
  }

  /**
   * Registers an exception, so that it reaches typed callers as itself from any method, as one that
   * a method declares does. Both ends must register it. Its code is its simple name, as {@code
   * SOLD_OUT} is for a {@code SoldOutException}.
   *
   * <p>It arrives with its message and every field that is not transient, but not its cause. None
   * of its constructors runs. A subclass arrives as the nearest class that the caller knows, and
   * those of a sealed class are known. Any other caller gets a {@link RespException} with the code
   * and the message.
   *
   * <p>One of the JDK's that is declared but not registered, such as an {@code IOException}, hides
   * its message, which may come from any library.
   *
   * @throws IllegalArgumentException if it is as general as {@code RuntimeException}
   */
  public RespServices error(Class<? extends Throwable> type) {
    return error(Errors.codeOf(type), type);
  }

  /**
   * As {@link #error(Class)}, with a code of your own, which outlives a change of the class's name.
   *
   * @throws IllegalArgumentException if the code is not one word, or is one such as {@code BUSY}
   */
  public RespServices error(String code, Class<? extends Throwable> type) {
    Errors.requireUsable(code, type);
    Map<Class<? extends Throwable>, String> all = new LinkedHashMap<>(errors);
    all.put(type, code);
    return with(copy -> copy.errors = all);
  }

  /** Checks the Bean Validation constraints on a served method's parameters before each call. */
  public RespServices validator(Validator validator) {
    return with(copy -> copy.validation = new BeanValidation(validator));
  }

  /**
   * Gives callers an error of your own for one type of exception. The first match counts. A typed
   * caller still gets a declared or registered exception as itself.
   */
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
    return builder -> commands(type, implementation).forEach(command -> command.addTo(builder));
  }

  /**
   * Returns the commands of an interface one by one, for a framework that sets each up further.
   *
   * @throws IllegalArgumentException if the type is not an interface, or two methods share a
   *     command
   */
  public List<MethodCommand> commands(Class<?> type, Object implementation) {
    Map<String, MethodCommand> served = new LinkedHashMap<>();
    Interfaces.forEachCommand(
        type,
        names,
        (command, method, alike) -> {
          MethodCommand other =
              served.put(
                  command.toUpperCase(Locale.ROOT), serve(command, method, type, implementation));
          if (other != null) {
            throw new IllegalArgumentException(
                "%s is also the command of %s. A command cannot be overloaded, so rename one"
                    .formatted(command, other.method));
          }
        });
    return List.copyOf(served.values());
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
    return ServiceProxy.create(type, requireNonNull(client, "client"), this);
  }

  /**
   * For a unit test: returns a {@link #client} of an implementation in this process, with no socket
   * or port. Values, errors and threads are those of a remote call. It lasts as long as the JVM.
   * For interceptors, or a client to dispose of, use {@link RespHandler#inProcess}.
   */
  public <T> T inProcess(Class<T> type, T implementation) {
    RespHandler handler = RespHandler.builder().include(serve(type, implementation)).build();
    return client(type, RespClient.builder(handler.inProcess()).build());
  }

  /**
   * Says what could fail if a caller with one version of an interface called a server with another:
   * one sentence for each fault, which starts with the command. Nothing is sent.
   *
   * @return an empty list if every call works
   * @throws IllegalArgumentException if either type is not an interface that can be served
   */
  public List<String> differences(Class<?> caller, Class<?> server) {
    return List.copyOf(Versions.differences(this, caller, server, true));
  }

  /**
   * For a test: checks that two versions of an interface can run side by side, with either as the
   * caller. The newer may have more methods, though only newer servers answer those.
   *
   * @throws AssertionError that lists the {@link #differences}, if there are any
   */
  public void assertCompatible(Class<?> older, Class<?> newer) {
    StringBuilder faults = new StringBuilder();
    differences(older, newer)
        .forEach(each -> faults.append("\n  older caller, newer server: ").append(each));
    Versions.differences(this, newer, older, false)
        .forEach(each -> faults.append("\n  newer caller, older server: ").append(each));
    if (!faults.isEmpty()) {
      throw new AssertionError(older.getName() + " and " + newer.getName() + " differ:" + faults);
    }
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
    copy.errors = errors;
    copy.threadScopes = threadScopes;
    copy.callerContext = callerContext;
    copy.blocking = blocking;
    copy.validation = validation;
    copy.errorMappings = errorMappings;
    copy.maxReplyElements = maxReplyElements;
    change.accept(copy);
    return copy;
  }
}
