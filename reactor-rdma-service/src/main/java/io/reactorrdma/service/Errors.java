package io.reactorrdma.service;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.client.resp.CallNotSentException;
import io.reactorrdma.client.resp.ConnectionLostException;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.service.internal.form.Decoding;
import io.reactorrdma.service.internal.form.Forms;
import io.reactorrdma.service.internal.form.Thrown;
import io.reactorrdma.service.internal.form.Types;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.util.Logger;
import reactor.util.Loggers;

/**
 * The exceptions of one method that reach a typed caller as themselves. Each travels as an error
 * with its code, and the caller looks the code up among its own, so a peer names no class. The
 * error's details are the exception's {@linkplain Thrown state}, and then its code and those of its
 * known superclasses, for a caller that has only one of them. Immutable.
 */
final class Errors {
  private static final Logger LOG = Loggers.getLogger(RespServices.class);

  /**
   * Declaring one of these says nothing about which failures a caller may see. The last three tell
   * a caller what became of its own call, so one from a handler's nested call must not reach it.
   */
  private static final Set<Class<?>> GENERAL =
      Set.of(
          Throwable.class,
          Exception.class,
          RuntimeException.class,
          Error.class,
          InterruptedException.class,
          RespException.class,
          CallNotSentException.class,
          RejectedExecutionException.class,
          ConnectionLostException.class);

  /** Clients act on these. */
  private static final Set<String> TAKEN =
      Set.of("ERR", "BUSY", "DEADLINE", "SIGNATURE", "NOAUTH", "NOPERM", "WRONGPASS", "LOADING");

  private static final String WITHHELD =
      "the server's log has the message. To send it, register this class with RespServices.error";

  private final Map<String, Thrown> byCode = new TreeMap<>();
  private final Map<Class<?>, String> codes = new HashMap<>();

  /**
   * The codes of the JDK's exceptions that are only declared. Any library may throw one, with a
   * path or an address in its message, so only its class travels.
   */
  private final Set<String> withheld = new HashSet<>();

  /** Throws an {@link IllegalArgumentException} if a registered exception cannot travel. */
  Errors(Method method, Map<Class<? extends Throwable>, String> registered, Forms forms) {
    registered.forEach((type, code) -> add(code, new Thrown(type, forms)));
    registered.keySet().forEach(type -> addPermitted(type, method, forms));
    // What a class's own method declares is no promise to callers.
    if (method.getDeclaringClass().isInterface()) {
      for (Class<?> declared : method.getExceptionTypes()) {
        addDeclared(declared, method, forms);
      }
    }
  }

  private void addDeclared(Class<?> declared, Method method, Forms forms) {
    if (GENERAL.contains(declared) || codes.containsKey(declared)) {
      return;
    }
    Thrown thrown;
    try {
      thrown = new Thrown(declared.asSubclass(Throwable.class), forms);
    } catch (IllegalArgumentException e) {
      // It may be a library's, which the method has to declare and its author cannot change.
      LOG.warn(
          "Callers of {} get a general error for one that it declares. {}", method, e.getMessage());
      return;
    }
    add(codeOf(declared), thrown);
    if (Types.isJdks(declared)) {
      withheld.add(codeOf(declared));
    }
    addPermitted(declared, method, forms);
  }

  private void addPermitted(Class<?> type, Method method, Forms forms) {
    for (Class<?> subclass : type.isSealed() ? type.getPermittedSubclasses() : new Class<?>[0]) {
      addDeclared(subclass, method, forms);
    }
  }

  private void add(String code, Thrown thrown) {
    Thrown other = byCode.put(code, thrown);
    if (other != null) {
      throw new IllegalArgumentException(
          "%s is the code of both %s and %s. Give one another with RespServices.error"
              .formatted(code, other.type().getName(), thrown.type().getName()));
    }
    codes.put(thrown.type(), code);
  }

  /** Returns {@code SOLD_OUT} for a {@code SoldOutException}. */
  static String codeOf(Class<?> type) {
    String code =
        type.getSimpleName()
            .replaceFirst("(?<=.)Exception$", "")
            .replaceAll("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_")
            .toUpperCase(Locale.ROOT);
    return TAKEN.contains(code) ? code + "_ERROR" : code;
  }

  /** Throws an {@link IllegalArgumentException} unless a user may register these. */
  static void requireUsable(String code, Class<?> type) {
    if (GENERAL.contains(type)) {
      throw new IllegalArgumentException(
          "A %s could stand for every failure, or for the caller's own. Register your own exceptions"
              .formatted(type.getName()));
    } else if (TAKEN.contains(Interfaces.word(code))) {
      throw new IllegalArgumentException("Clients act on the code " + code + ". Choose another");
    }
  }

  boolean isEmpty() {
    return codes.isEmpty();
  }

  /** Tells whether a typed caller can get all of an exception. */
  boolean carries(Throwable error) {
    List<String> known = codesOf(error);
    return !known.isEmpty() && !withheld.contains(known.get(0));
  }

  private List<String> codesOf(Throwable error) {
    return Stream.<Class<?>>iterate(error.getClass(), Objects::nonNull, Class::getSuperclass)
        .map(codes::get)
        .filter(Objects::nonNull)
        .toList();
  }

  /** Returns the error to send for an exception, which is the exception itself if it is unknown. */
  Throwable send(Throwable error, boolean typed) {
    List<String> known = codesOf(error);
    if (known.isEmpty() || (!typed && withheld.contains(known.get(0)))) {
      return error;
    }
    String code = known.get(0);
    if (withheld.contains(code)) {
      LOG.warn(
          "A method failed. Its caller is told the exception's class, but not its message", error);
      return withDetails(code + " " + WITHHELD, Thrown.ofMessage(WITHHELD), known);
    }
    String text = error.getMessage() == null ? code : code + " " + error.getMessage();
    if (!typed) {
      return new RespException(text);
    }
    try {
      return withDetails(text, requireNonNull(byCode.get(code)).write(error), known);
    } catch (IOException e) {
      LOG.warn("A {} is sent without its fields: {}", error.getClass().getName(), e.getMessage());
      return new RespException(text);
    }
  }

  private static RespException withDetails(String text, RespValue state, List<String> codes) {
    List<RespValue> details = new ArrayList<>(List.of(state));
    codes.forEach(code -> details.add(RespValue.bulk(code)));
    return new RespException(text, RespValue.array(details));
  }

  /** Returns the exception that an error stands for, or else the error itself. */
  Throwable receive(Throwable error) {
    RespValue details = error instanceof RespException sent ? sent.details() : null;
    if (details == null) {
      return error;
    }
    try (Decoding decoding = new Decoding(true)) {
      List<RespValue> parts = details.asList();
      for (RespValue code : parts.subList(1, parts.size())) {
        Thrown thrown = byCode.get(code.asString());
        if (thrown != null && thrown.canBeMade()) {
          return thrown.read(parts.get(0), decoding);
        }
      }
    } catch (IOException | RuntimeException e) {
      LOG.warn("An error stays a RespException, since its fields are not this caller's", e);
    }
    return error;
  }

  /** Compares the fields of the exceptions that both this server and a caller know. */
  List<@Nullable String> differencesFrom(Errors caller) {
    List<@Nullable String> found = new ArrayList<>();
    byCode.forEach(
        (code, own) -> {
          Thrown other = caller.byCode.get(code);
          if (other != null) {
            found.add(own.shape().differenceFrom(other.shape(), false, "the error " + code));
            found.add(own.shape().unreadableBy(other.shape(), "the error " + code));
          }
        });
    return found;
  }
}
