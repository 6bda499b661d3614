package io.reactorrdma.service;

import io.reactorrdma.api.RespName;
import io.reactorrdma.service.internal.form.Types;
import io.reactorrdma.service.internal.kotlin.Kotlin;
import java.lang.reflect.AnnotatedArrayType;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.AnnotatedParameterizedType;
import java.lang.reflect.AnnotatedType;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.lang.reflect.Type;
import java.util.List;
import java.util.stream.Stream;

/**
 * A parameter as its author wrote it, in Java or in Kotlin.
 *
 * @param index the place among all of the method's parameters
 * @param name by which it travels, or the compiler's stand-in if it is not {@code named}
 */
record Declaration(
    String method,
    int index,
    Type type,
    String name,
    boolean named,
    boolean nullable,
    boolean nullableElements) {

  /** Takes the method as it is declared, and then as it is implemented. */
  static Declaration of(List<Method> methods, int index, Type type) {
    Method method = methods.get(0);
    List<Parameter> all = methods.stream().map(each -> each.getParameters()[index]).toList();
    Kotlin.Function function = Kotlin.describe(method);
    Kotlin.Declared kotlins = function == null ? null : function.parameters().get(index);
    RespName renamed = all.get(0).getAnnotation(RespName.class);
    String name =
        renamed != null
            ? Interfaces.word(renamed.value())
            : kotlins == null ? null : kotlins.name();
    boolean marksElements =
        all.stream().anyMatch(each -> isNullable(elementOf(each.getAnnotatedType())));
    // "@Nullable byte[]" marks the bytes, though its author means the array.
    boolean marked =
        (marksElements && Types.raw(type).isArray())
            || all.stream()
                .anyMatch(each -> isNullable(each) || isNullable(each.getAnnotatedType()));
    return new Declaration(
        method.getName(),
        index,
        type,
        name == null ? all.get(0).getName() : name,
        name != null || all.get(0).isNamePresent(),
        !Types.isPrimitive(type) && (marked || (kotlins != null && kotlins.nullable())),
        marksElements || (kotlins != null && kotlins.nullableElements()));
  }

  private static AnnotatedType elementOf(AnnotatedType list) {
    if (list instanceof AnnotatedArrayType array) {
      return array.getAnnotatedGenericComponentType();
    }
    return list instanceof AnnotatedParameterizedType generic
            && Types.raw(list.getType()) == List.class
        ? generic.getAnnotatedActualTypeArguments()[0]
        : list;
  }

  /** Several libraries have an annotation of this name. */
  private static boolean isNullable(AnnotatedElement element) {
    return Stream.of(element.getAnnotations())
        .anyMatch(each -> each.annotationType().getSimpleName().equals("Nullable"));
  }

  IllegalArgumentException cannotTravel(IllegalArgumentException why) {
    return new IllegalArgumentException(
        "Parameter '%s' cannot travel. %s".formatted(name, why.getMessage()), why);
  }

  @Override
  public String toString() {
    return Types.name(type) + " " + name;
  }
}
