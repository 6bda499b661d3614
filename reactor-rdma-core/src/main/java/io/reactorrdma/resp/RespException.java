package io.reactorrdma.resp;

import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An error reply. A command handler throws it to send one, and the client signals it on receiving
 * one. It is an answer rather than a fault, so it has no stack trace, and the connection stays
 * usable. Instances are immutable.
 *
 * <p>The static methods give the standard errors in Valkey's words, which clients may depend on.
 */
public final class RespException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final transient @Nullable RespValue details;

  /**
   * Creates an error.
   *
   * @param message the whole text, code first, such as {@code "ERR no such order"}
   */
  public RespException(String message) {
    this(message, null);
  }

  /**
   * Creates an error with details, which the caller of a service call gets too. Any other client
   * gets the message alone.
   */
  public RespException(String message, @Nullable RespValue details) {
    super(Objects.requireNonNull(message, "message"), null, false, false);
    this.details = details;
  }

  /** Returns {@code ERR syntax error}, the reply to an unknown option or to options that clash. */
  public static RespException syntaxError() {
    return new RespException("ERR syntax error");
  }

  /**
   * Returns {@code ERR value is not an integer or out of range}, the reply to an argument that
   * should be an integer and is malformed or does not fit.
   */
  public static RespException notAnInteger() {
    return new RespException("ERR value is not an integer or out of range");
  }

  /**
   * Returns {@code ERR value is not a valid float}, the reply to an argument that should be a
   * floating-point number and is malformed or does not fit.
   */
  public static RespException notAFloat() {
    return new RespException("ERR value is not a valid float");
  }

  /**
   * Returns {@code ERR wrong number of arguments for 'get' command}, with the given name in place
   * of {@code get}.
   *
   * @param command the command's name, which the reply gives in lower case; Valkey writes a
   *     subcommand as {@code client|setname}
   */
  public static RespException wrongNumberOfArguments(String command) {
    String name = Objects.requireNonNull(command, "command").toLowerCase(Locale.ROOT);
    return new RespException("ERR wrong number of arguments for '" + name + "' command");
  }

  /** Returns the whole text of the reply. */
  @Override
  public String getMessage() {
    return Objects.requireNonNull(super.getMessage());
  }

  /** Returns what came with the message, or null. */
  public @Nullable RespValue details() {
    return details;
  }

  /** Returns the first word, such as {@code ERR} or {@code WRONGTYPE}. */
  public String code() {
    int space = getMessage().indexOf(' ');
    return space < 0 ? getMessage() : getMessage().substring(0, space);
  }
}
