package io.reactorrdma.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Serves a command with a method of a {@link RespController}.
 *
 * <pre>{@code
 * @RespCommand("GREET")
 * Mono<String> greet(String name) { ... }
 * }</pre>
 *
 * <p>Each <b>parameter</b> takes one argument: {@code String}, {@code byte[]}, an enum, {@code
 * long}, {@code int}, {@code short}, {@code double}, {@code float}, their boxes, {@code BigInteger}
 * or {@code BigDecimal}. The last may be an {@code Optional} of those, or a {@code List} or varargs
 * for all the rest. A {@code Session} parameter takes no argument, and is the caller's connection.
 * If an argument is malformed, or is a number too large or too close to zero for its type, the
 * client gets an error and the method is not called. The method may keep a {@code byte[]}, and has
 * nothing to release.
 *
 * <p>The <b>result</b> is one of those types, a boolean or a {@code RespValue}; or an array, {@code
 * Collection}, {@code Map}, {@code Optional}, {@code Mono}, {@code Flux} or {@code CompletionStage}
 * of them. No value is a null reply, and {@code void} is {@code OK}. A {@code RespException} is an
 * error reply. A method with other types fails the application's start. Any other exception becomes
 * an error reply that does not reveal its message.
 *
 * <p>The method is called on the <b>event loop</b> of the caller's connection, and must not block
 * unless it is marked {@link #blocking}. Different connections call it at the same time, so its
 * bean must be thread-safe. A publisher that it returns may signal on any thread, and is cancelled
 * if the connection closes first.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@Reflective
public @interface RespCommand {
  /** Returns the command's name: one word, or two for a subcommand, matched in any case. */
  String value();

  /** Returns whether the method may block. If so it runs on Reactor's bounded elastic threads. */
  boolean blocking() default false;

  /**
   * Returns whether the command may start before the concurrent commands just ahead of it on its
   * connection have finished. Replies keep the order of their commands either way.
   */
  boolean concurrent() default false;
}
