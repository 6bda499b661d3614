package io.reactorrdma.api;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Gives a method or a parameter of a service the name by which it travels, in place of its name in
 * Java. With it, either can be renamed while older callers and servers still run.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.PARAMETER})
public @interface RespName {
  /** Returns the name, as one word. */
  String value();
}
