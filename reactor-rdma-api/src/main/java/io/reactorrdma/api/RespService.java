package io.reactorrdma.api;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks an interface as a typed service. Each abstract method is a command of two words, the name
 * of the service and the name of the method, such as {@code ORDERS PLACE}. So one server may have
 * several services, and a method may have any name. A default method runs at the caller.
 *
 * <pre>{@code
 * @RespService
 * interface Orders {
 *   Mono<Order> place(String item, int count);
 * }
 * }</pre>
 *
 * <p>Parameters travel by name, so compile the interface with {@code -parameters}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface RespService {
  /**
   * Returns the name of the service, as one word. The default is the simple name of the interface.
   */
  String value() default "";
}
