package io.reactorrdma.spring;

import java.lang.reflect.Method;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.annotation.SimpleReflectiveProcessor;

/** Tells Spring's AOT processing of a command's method, and of the types that Jackson binds. */
final class RespCommandHints extends SimpleReflectiveProcessor {
  @Override
  protected void registerMethodHint(ReflectionHints hints, Method method) {
    super.registerMethodHint(hints, method);
    BindingReflectionHintsRegistrar bindings = new BindingReflectionHintsRegistrar();
    bindings.registerReflectionHints(hints, method.getGenericParameterTypes());
    bindings.registerReflectionHints(hints, method.getGenericReturnType());
  }
}
