package io.reactorrdma.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Serves a command with a method of a {@link RespController}.
 *
 * <pre>{@code
 * @RespCommand("GREET")
 * Mono<String> greet(String name) { ... }
 * }</pre>
 *
 * <p>Each <b>parameter</b> takes one argument: {@code String}, {@code byte[]}, a number or an enum.
 * The last may be an {@code Optional} of those, or a {@code List} or varargs for all the rest. A
 * {@code Session} parameter takes no argument, and is the caller's connection.
 *
 * <p>The <b>result</b> is one of those types, a boolean or a {@code RespValue}; or an array, {@code
 * Collection}, {@code Map}, {@code Optional}, {@code Mono}, {@code Flux} or {@code CompletionStage}
 * of them. No value is a null reply, and {@code void} is {@code OK}. A {@code RespException} is an
 * error reply. A method with other types fails the application's start.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface RespCommand {
  /** Returns the command's name: one word, or two for a subcommand, matched in any case. */
  String value();

  /** Returns whether the method may block. If so it runs on Reactor's bounded elastic threads. */
  boolean blocking() default false;

  /** Returns whether it may run beside the concurrent commands next to it on its connection. */
  boolean concurrent() default false;
}
