package io.reactorrdma.service.internal.json;

import io.reactorrdma.service.internal.form.Form;
import io.reactorrdma.service.internal.form.Types;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.type.TypeFactory;

/**
 * Looks after the types of which only some values survive JSON. A guard refuses such a value before
 * it is sent, or {@linkplain Tags tags} it. Most types need none. A guard goes through containers,
 * and stops at a bean, whose {@linkplain GuardedProperty properties} have their own. Immutable.
 */
final class Guards {
  /**
   * The guard of one declared type.
   *
   * @param copies whether the action returns a copy to be written, or only checks
   * @param written the type of what the action returns
   */
  record Guard(boolean copies, JavaType written, UnaryOperator<@Nullable Object> action) {
    /** Returns what to write, or throws an {@link IllegalArgumentException}. */
    @Nullable Object apply(@Nullable Object value) {
      return action.apply(value);
    }
  }

  private final JsonTypes types;
  private final TypeFactory factory;

  Guards(JsonTypes types, TypeFactory factory) {
    this.types = types;
    this.factory = factory;
  }

  /** Returns null if Jackson can be given any value of the type as it is. */
  @Nullable Guard of(JavaType type) {
    Class<?> raw = type.getRawClass();
    if (raw == Object.class || raw == Number.class) {
      return new Guard(true, factory.constructType(Object.class), Tags::wrap);
    } else if (raw.getName().startsWith(Optional.class.getName())) {
      return ofOptional(type);
    } else if (Types.isJdks(raw) && type.isMapLikeType()) {
      return ofMap(type);
    } else if (raw.isArray() || (Types.isJdks(raw) && type.isCollectionLikeType())) {
      return ofSequence(type, type.getContentType());
    } else if (raw == Iterable.class) {
      return ofSequence(type, type.containedTypeOrUnknown(0));
    }
    Set<Class<?>> known = types.classesOf(type);
    return known == null ? null : new Guard(false, type, value -> requireKnown(value, raw, known));
  }

  private static @Nullable Object requireKnown(
      @Nullable Object value, Class<?> declared, Set<Class<?>> known) {
    if (value != null
        && !known.contains(
            value instanceof Enum<?> named ? named.getDeclaringClass() : value.getClass())) {
      throw new IllegalArgumentException(
          "a %s would not arrive as one, since it is declared as a %s. %s"
              .formatted(
                  value.getClass().getName(),
                  declared.getSimpleName(),
                  Types.isJdks(declared)
                      ? "Convert it, or use java.time"
                      : "Name it there with @JsonTypeInfo and @JsonSubTypes"));
    }
    return value;
  }

  private Guard ofOptional(JavaType type) {
    Guard content = type.hasRawClass(Optional.class) ? of(type.getContentType()) : null;
    return new Guard(
        content != null && content.copies,
        content == null ? type : factory.constructReferenceType(Optional.class, content.written),
        value -> {
          if (value == null) {
            throw new IllegalArgumentException("a null Optional would arrive as an empty one");
          }
          return content == null ? value : ((Optional<?>) value).map(content::apply);
        });
  }

  private @Nullable Guard ofSequence(JavaType type, JavaType elementType) {
    Guard found = of(elementType);
    boolean sorted = Form.isSorted(type.getRawClass());
    // In an array, though not in a list, Jackson drops the type arguments of a subtype.
    boolean erased = type.isArrayType() && elementType.hasGenericTypes() && !elementType.isFinal();
    if (found == null && !sorted && !erased) {
      return null;
    }
    Guard element = found == null ? new Guard(false, elementType, value -> value) : found;
    boolean copies = element.copies || erased;
    return new Guard(
        copies,
        copies ? factory.constructCollectionType(List.class, element.written) : type,
        value -> {
          if (value == null) {
            return null;
          } else if (sorted) {
            Form.requireNaturalOrder(value);
          }
          List<@Nullable Object> copy = new ArrayList<>();
          for (Object each :
              value instanceof Object[] array ? Arrays.asList(array) : (Iterable<?>) value) {
            Object guarded = element.apply(each);
            if (copies) {
              copy.add(guarded);
            }
          }
          return copies ? copy : value;
        });
  }

  private @Nullable Guard ofMap(JavaType type) {
    Guard content = of(type.getContentType());
    boolean sorted = Form.isSorted(type.getRawClass());
    boolean anyKey = type.getKeyType().isJavaLangObject();
    if (content == null && !sorted && !anyKey) {
      return null;
    }
    boolean copies = content != null && content.copies;
    return new Guard(
        copies,
        content != null && copies
            ? factory.constructMapType(Map.class, type.getKeyType(), content.written)
            : type,
        value -> {
          if (value == null) {
            return null;
          } else if (sorted) {
            Form.requireNaturalOrder(value);
          }
          Map<Object, @Nullable Object> copy = new LinkedHashMap<>();
          for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
            if (anyKey && !(entry.getKey() instanceof String)) {
              throw new IllegalArgumentException(
                  "a key that is declared as Object would arrive as text. Declare its class");
            }
            Object guarded = content == null ? null : content.apply(entry.getValue());
            if (copies) {
              copy.put(entry.getKey(), guarded);
            }
          }
          return copies ? copy : value;
        });
  }
}
