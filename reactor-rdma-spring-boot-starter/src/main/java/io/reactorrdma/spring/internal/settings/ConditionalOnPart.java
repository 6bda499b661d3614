package io.reactorrdma.spring.internal.settings;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.stream.Stream;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.type.AnnotatedTypeMetadata;

/**
 * Matches when properties ask for a part. Unlike Boot's own conditions, it fails on a switch that
 * is no boolean and on a missing library: the application would otherwise start, and be on TCP.
 */
@Retention(RetentionPolicy.RUNTIME)
@Conditional(ConditionalOnPart.OnPart.class)
public @interface ConditionalOnPart {
  /** Returns the parts, of which one is enough. */
  Part[] value();

  /** The condition itself. */
  final class OnPart implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      Part[] parts =
          metadata.getAnnotations().get(ConditionalOnPart.class).getEnumArray("value", Part.class);
      return Stream.of(parts).anyMatch(part -> part.hasBeans(context));
    }
  }
}
