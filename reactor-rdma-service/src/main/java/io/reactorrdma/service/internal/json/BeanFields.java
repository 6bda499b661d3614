package io.reactorrdma.service.internal.json;

import com.fasterxml.jackson.annotation.JacksonInject;
import com.fasterxml.jackson.annotation.JsonBackReference;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonIgnoreType;
import com.fasterxml.jackson.annotation.JsonIncludeProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.reactorrdma.service.internal.form.Types;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.introspect.BeanPropertyDefinition;

/** Compares a class's fields, which are its state, with what Jackson writes and reads of it. */
final class BeanFields {
  private BeanFields() {}

  /** Returns the most bytes that an instance takes, with the empty containers that it may make. */
  static int sizeOf(Class<?> type) {
    return 16
        + of(type).stream()
            .mapToInt(
                field -> type.isRecord() || Types.elements(field.getType()).isEmpty() ? 8 : 80)
            .sum();
  }

  /** Refuses a class that extends one of the JDK's collections and adds state of its own. */
  static void requireNoneBesideElements(Class<?> container) {
    Class<?> base = container;
    while (base != null && !Types.isJdks(base)) {
      base = base.getSuperclass();
    }
    List<Field> own = of(container).stream().filter(BeanFields::isState).toList();
    if (!own.isEmpty()
        && base != null
        && base != Object.class
        && !Modifier.isAbstract(base.getModifiers())) {
      throw Examiner.refusal(
          container,
          "travels as its elements, and would lose '"
              + own.get(0).getName()
              + "'. Use a record that holds both");
    }
  }

  /**
   * Refuses a class with a field that no property carries. A field may have another name than its
   * property, so it is lost for certain only if such fields outnumber the properties with no field.
   *
   * @param travelling the JSON names of the properties that are both written and read
   */
  static void requireAllTravel(
      JavaType type,
      Set<String> travelling,
      SerializationContext writing,
      DeserializationContext reading) {
    Set<String> accounted = new HashSet<>();
    for (BeanDescription bean :
        List.of(writing.introspectBeanDescription(type), reading.introspectBeanDescription(type))) {
      if (bean.getClassAnnotations().has(JsonIncludeProperties.class)) {
        return;
      }
      for (BeanPropertyDefinition property : bean.findProperties()) {
        if (travelling.contains(property.getName()) || isSpecial(property.getPrimaryMember())) {
          accounted.add(property.getInternalName());
        }
      }
      accounted.addAll(bean.getIgnoredPropertyNames());
      JsonIgnoreProperties ignored = bean.getClassAnnotations().get(JsonIgnoreProperties.class);
      accounted.addAll(ignored == null ? List.of() : List.of(ignored.value()));
    }
    List<String> lost = new ArrayList<>();
    for (Field field : of(type.getRawClass())) {
      if (!accounted.remove(field.getName()) && isState(field)) {
        lost.add(field.getName());
      }
    }
    if (lost.size() > accounted.size()) {
      throw Examiner.refusal(
          type.getRawClass(),
          "would arrive without "
              + lost
              + ". Give each such field a getter and either a setter or a constructor's parameter,"
              + " or mark it @JsonIgnore");
    }
  }

  /** Tells whether the author has said that a property travels one way, or in a way of its own. */
  private static boolean isSpecial(@Nullable AnnotatedMember member) {
    JsonProperty property = member == null ? null : member.getAnnotation(JsonProperty.class);
    return (property != null && property.access() != JsonProperty.Access.AUTO)
        || (member != null
            && (member.hasAnnotation(JsonUnwrapped.class)
                || member.hasAnnotation(JsonBackReference.class)));
  }

  /** A dollar sign marks a field that a compiler or an agent has added. */
  private static boolean isState(Field field) {
    return !Modifier.isTransient(field.getModifiers())
        && !field.getName().contains("$")
        && !field.isAnnotationPresent(JsonIgnore.class)
        && !field.isAnnotationPresent(JacksonInject.class)
        && !field.getType().isAnnotationPresent(JsonIgnoreType.class);
  }

  /** Returns the instance fields, apart from those that the class inherits from the JDK. */
  private static List<Field> of(Class<?> type) {
    return Stream.<Class<?>>iterate(
            type, each -> each != null && !Types.isJdks(each), Class::getSuperclass)
        .flatMap(each -> Stream.of(each.getDeclaredFields()))
        .filter(field -> !Modifier.isStatic(field.getModifiers()))
        .toList();
  }
}
