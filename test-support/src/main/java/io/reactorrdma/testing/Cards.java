package io.reactorrdma.testing;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;

/**
 * Marks tests that {@code test-support/test-cards} runs, in a guest of their own with the {@link
 * Shim}.
 */
@Lab
@Tag("cards")
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface Cards {}
