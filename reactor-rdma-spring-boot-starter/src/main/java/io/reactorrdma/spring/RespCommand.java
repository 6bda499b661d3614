package io.reactorrdma.spring;

import io.reactorrdma.spring.internal.lifecycle.RdmaRuntimeHints;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Serves a command with a method of a {@link RespController}. On an interface that the controller
 * implements, it also lets a {@link RespClientProxyFactory} call the command.
 *
 * <pre>{@code
 * @RespCommand("QUOTE")
 * Mono<Quote> quote(Quote draft, long waitMs);
 * }</pre>
 *
 * <p>Each <b>parameter</b> takes one argument. {@code String}, {@code byte[]}, an enum, {@code
 * boolean}, {@code long}, {@code int}, {@code short}, {@code double}, {@code float}, their boxes,
 * {@code BigInteger} and {@code BigDecimal} are plain words, and a last {@code List} or varargs of
 * those takes all the rest. Any other type is JSON, unless a {@code RespCodec} bean takes it. The
 * last parameter may be an {@code Optional}. A {@code Session} parameter takes no argument, and is
 * the caller's connection. If an argument is malformed, is a number too large or too close to zero
 * for its type, or breaks a Bean Validation constraint, the client gets an error and the method is
 * not called. The method may keep a {@code byte[]}, and has nothing to release.
 *
 * <p>The <b>result</b> is one of those types or a {@code RespValue}; or an array, {@code
 * Collection}, {@code Map}, {@code Optional}, {@code Mono}, {@code Flux} or {@code CompletionStage}
 * of them. No value is a null reply, and {@code void} is {@code OK}. A type that cannot travel,
 * such as a {@code Thread}, fails the application's start. A {@code RespException} is an error
 * reply. Any other exception becomes the error that an {@code @ExceptionHandler} method chooses, or
 * else one that does not reveal its message.
 *
 * <p>The method is called on the <b>event loop</b> of the caller's connection, and must not block
 * unless it is marked {@link #blocking}. Different connections call it at the same time, so its
 * bean must be thread-safe. A publisher that it returns may signal on any thread, and is cancelled
 * if the connection closes first, or a typed caller cancels or runs out of time.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@Reflective(RdmaRuntimeHints.Commands.class)
public @interface RespCommand {
  /** Returns the command's name: one word, or two for a subcommand, matched in any case. */
  String value();

  /** Returns whether the method may block. If so each call has a thread of its own. */
  boolean blocking() default false;

  /**
   * Returns whether the command may start before the concurrent commands just ahead of it on its
   * connection have finished. Replies keep the order of their commands either way. Typed calls
   * never wait for one another, whatever this says.
   */
  boolean concurrent() default false;
}
