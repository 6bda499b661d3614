package io.reactorrdma.api;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Says that a served method may block. It is then called on a thread for blocking work, and not on
 * an event loop, and is interrupted if its call is cancelled. On a type, it applies to every
 * method. It may be on the interface or on the implementation, and callers ignore it.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface Blocking {}
