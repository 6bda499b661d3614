package io.reactorrdma.service;

import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.resp.Request;
import jakarta.validation.ConstraintViolation;
import jakarta.validation.ConstraintViolationException;
import jakarta.validation.ElementKind;
import jakarta.validation.Path;
import jakarta.validation.Validator;
import jakarta.validation.constraints.AssertTrue;
import jakarta.validation.metadata.MethodDescriptor;
import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Checks arguments. Only this class needs Bean Validation on the class path. Immutable. */
final class BeanValidation {
  private static final int MAX_REPORTED = 10;

  private final Validator validator;

  BeanValidation(Validator validator) {
    this.validator = Objects.requireNonNull(validator, "validator");
    // The first violation makes a validator read its messages from disk. No event loop may do that.
    validator.validate(new AlwaysInvalid());
  }

  /**
   * Returns the check of a method's arguments, or null if it has no constraints.
   *
   * @param grouped for a parameter's index, the groups in which to validate it as a bean
   */
  @Nullable Consumer<@Nullable Object[]> checkOf(
      Method method, Object bean, Map<Integer, Class<?>[]> grouped) {
    MethodDescriptor constraints =
        validator
            .getConstraintsForClass(bean.getClass())
            .getConstraintsForMethod(method.getName(), method.getParameterTypes());
    if (grouped.isEmpty() && (constraints == null || !constraints.hasConstrainedParameters())) {
      return null;
    }
    return arguments -> {
      Set<ConstraintViolation<?>> violations =
          new HashSet<>(validator.forExecutables().validateParameters(bean, method, arguments));
      grouped.forEach(
          (index, wanted) -> {
            Object argument = arguments[index];
            if (argument != null) {
              violations.addAll(validator.validate(argument, wanted));
            }
          });
      if (!violations.isEmpty()) {
        throw new InvalidArguments(violations);
      }
    };
  }

  /** Words the failure of a check for its caller, as a {@link MethodRoute.ErrorMapping}. */
  static Mono<RespException> refusal(Request request, Throwable error) {
    if (!(error instanceof InvalidArguments invalid)) {
      return Mono.empty();
    }
    String reasons =
        invalid.getConstraintViolations().stream()
            .map(each -> pathOf(each.getPropertyPath()) + " " + each.getMessage())
            .sorted()
            .limit(MAX_REPORTED)
            .collect(Collectors.joining("; "));
    return Mono.just(new RespException("ERR invalid argument: " + Text.printable(reasons)));
  }

  /** Leaves out the method, which the caller knows by another name. */
  private static String pathOf(Path path) {
    String text = path.toString();
    boolean inMethod = path.iterator().next().getKind() == ElementKind.METHOD;
    return inMethod ? text.substring(text.indexOf('.') + 1) : text;
  }

  private static final class AlwaysInvalid {
    @AssertTrue
    @SuppressWarnings("UnusedVariable") // The validator reads it.
    boolean valid;
  }

  /** Unlike a violation from deeper in the method, this one is the caller's to hear of. */
  private static final class InvalidArguments extends ConstraintViolationException {
    private static final long serialVersionUID = 1L;

    InvalidArguments(Set<ConstraintViolation<?>> violations) {
      super(violations);
    }
  }
}
