package io.reactorrdma.service.internal.form;

import io.leangen.geantyref.CaptureType;
import io.leangen.geantyref.GenericTypeReflector;
import io.leangen.geantyref.TypeFactory;
import java.lang.invoke.MethodType;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Questions about the types in a service's signatures. */
public final class Types {
  private Types() {}

  /** Returns a type's class, with a primitive as its box. */
  public static Class<?> raw(Type type) {
    return MethodType.methodType(GenericTypeReflector.erase(type)).wrap().returnType();
  }

  public static boolean is(Type type, Class<?> kind) {
    return kind.isAssignableFrom(raw(type));
  }

  public static boolean isPrimitive(Type type) {
    return type instanceof Class<?> plain && plain.isPrimitive();
  }

  /** Tells whether a class belongs to the JDK. */
  public static boolean isJdks(Class<?> type) {
    return type.getName().startsWith("java.");
  }

  /** Tells whether a class is Optional, or one of its kin for primitives. */
  public static boolean isOptional(Class<?> type) {
    return type.getName().startsWith(Optional.class.getName());
  }

  /** Returns a type argument of a supertype, such as a list's element; Object if it is unknown. */
  public static Type argument(Type type, Class<?> supertype, int index) {
    Type found = GenericTypeReflector.getTypeParameter(type, supertype.getTypeParameters()[index]);
    return found == null ? Object.class : bounded(found);
  }

  /** Returns what an array, Optional, collection or map holds, and nothing for any other type. */
  public static List<Type> elements(Type type) {
    if (raw(type).isArray()) {
      return List.of(GenericTypeReflector.getArrayComponentType(type));
    } else if (is(type, Optional.class)) {
      return List.of(argument(type, Optional.class, 0));
    } else if (is(type, Collection.class)) {
      return List.of(argument(type, Collection.class, 0));
    }
    return is(type, Map.class)
        ? List.of(argument(type, Map.class, 0), argument(type, Map.class, 1))
        : List.of();
  }

  /** Returns a method's result with the type variables that {@code owner} binds filled in. */
  public static Type result(Method method, Class<?> owner) {
    return GenericTypeReflector.getReturnType(
        method, GenericTypeReflector.addWildcardParameters(owner));
  }

  /** Returns a method's parameters likewise. */
  public static List<Type> parameters(Method method, Class<?> owner) {
    return List.of(
        GenericTypeReflector.getParameterTypes(
            method, GenericTypeReflector.addWildcardParameters(owner)));
  }

  /** Returns a type with each wildcard and type variable in it replaced by its bound. */
  public static Type bounded(Type type) {
    if (type instanceof WildcardType wildcard) {
      return bounded(wildcard.getUpperBounds()[0]);
    } else if (type instanceof GenericArrayType array) {
      return TypeFactory.arrayOf(bounded(array.getGenericComponentType()));
    } else if (type instanceof TypeVariable<?> variable) {
      return boundOf(variable.getBounds()[0]);
    } else if (type instanceof CaptureType captured) {
      return boundOf(captured.getUpperBounds()[0]);
    } else if (type instanceof ParameterizedType generic) {
      Class<?> raw = raw(generic);
      Type[] arguments = generic.getActualTypeArguments().clone();
      for (int i = 0; i < arguments.length; i++) {
        Type argument = bounded(arguments[i]);
        Type declared = bounded(raw.getTypeParameters()[i]);
        arguments[i] = is(argument, raw(declared)) ? argument : declared;
      }
      if (!List.of(arguments).equals(List.of(generic.getActualTypeArguments()))) {
        return TypeFactory.parameterizedInnerClass(generic.getOwnerType(), raw, arguments);
      }
    }
    return type;
  }

  /** A bound may mention its own variable, as in {@code T extends Comparable<T>}. */
  private static Type boundOf(Type bound) {
    return variables(bound).findAny().isPresent() ? raw(bound) : bounded(bound);
  }

  /** Returns the type variables in a type: a method's own, and those that no owner has bound. */
  public static Stream<TypeVariable<?>> variables(Type type) {
    if (type instanceof ParameterizedType generic) {
      return Stream.of(generic.getActualTypeArguments()).flatMap(Types::variables);
    } else if (type instanceof WildcardType wildcard) {
      return variables(wildcard.getUpperBounds()[0]);
    } else if (type instanceof GenericArrayType array) {
      return variables(array.getGenericComponentType());
    } else if (type instanceof CaptureType captured) {
      return Stream.of(captured.getTypeVariable());
    }
    return type instanceof TypeVariable<?> variable ? Stream.of(variable) : Stream.empty();
  }

  /** Returns a type as its author wrote it, such as {@code List<Quote>}. */
  public static String name(Type type) {
    return type.getTypeName().replaceAll("(?U)[\\w.$]*[.$]", "");
  }
}
