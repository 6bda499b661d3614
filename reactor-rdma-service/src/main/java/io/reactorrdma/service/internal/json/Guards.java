package io.reactorrdma.service.internal.json;

import io.reactorrdma.service.internal.form.Containers;
import io.reactorrdma.service.internal.form.Types;
import io.reactorrdma.service.internal.form.Use;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.PropertyName;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.ser.BeanPropertyWriter;
import tools.jackson.databind.ser.ValueSerializerModifier;
import tools.jackson.databind.type.TypeFactory;

/**
 * Looks after the types of which only some values survive JSON. A guard refuses such a value before
 * it is sent, or {@linkplain Tags tags} it. Most types need none. A guard goes through containers,
 * and stops at a bean, whose properties are given their own here. Immutable.
 */
@SuppressWarnings("serial") // The mapper that holds it is never serialized.
final class Guards extends ValueSerializerModifier {
  /**
   * The guard of one declared type.
   *
   * @param copy the type of the copy that the action makes, or null if it only checks
   * @param action returns what to write, or throws an {@link IllegalArgumentException}
   */
  record Guard(@Nullable JavaType copy, UnaryOperator<@Nullable Object> action) {}

  private final JsonMapper mapper;

  Guards(JsonMapper mapper) {
    this.mapper = mapper;
  }

  /** Returns null if Jackson can be given any value of the type as it is. */
  @Nullable Guard of(JavaType type) {
    Class<?> raw = type.getRawClass();
    if (raw == Object.class || raw == Number.class) {
      return new Guard(mapper.constructType(Object.class), Tags::wrap);
    }
    Examiner examiner = new Examiner(mapper, Use.WRITE);
    if (examiner.isOnlyItsElements(type)) {
      return ofContainer(type);
    }
    Set<Class<?>> known = type.isFinal() ? null : examiner.classesOf(type);
    return known == null ? null : new Guard(null, value -> requireKnown(value, raw, known));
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

  private @Nullable Guard ofContainer(JavaType type) {
    JavaType key = Examiner.keyOf(type);
    JavaType content = Examiner.contentOf(type);
    Guard inner = of(content);
    boolean optional = type.isReferenceType();
    boolean sorted = Containers.isSorted(type.getRawClass());
    boolean anyKey = key != null && key.isJavaLangObject();
    // In an array, though not in a list, Jackson drops the type arguments of a subtype.
    boolean erased = type.isArrayType() && content.hasGenericTypes() && !content.isFinal();
    if (inner == null && !optional && !sorted && !anyKey && !erased) {
      return null;
    }
    JavaType copied = inner != null && inner.copy != null ? inner.copy : erased ? content : null;
    UnaryOperator<@Nullable Object> each = inner == null ? element -> element : inner.action;
    return new Guard(
        copied == null ? null : typeOfCopy(optional, key, copied),
        value -> {
          if (value == null && optional) {
            throw new IllegalArgumentException("a null Optional would arrive as an empty one");
          } else if (value == null) {
            return null;
          } else if (sorted) {
            Containers.requireNaturalOrder(value);
          }
          if (anyKey && !asMap(value).keySet().stream().allMatch(String.class::isInstance)) {
            throw new IllegalArgumentException(
                "a key that is declared as Object would arrive as text. Declare its class");
          } else if (copied != null) {
            return key == null ? copy(value, each) : copyMap(asMap(value), each);
          } else if (inner != null) {
            for (Object element :
                key == null ? Containers.elements(value) : asMap(value).values()) {
              Object unused = each.apply(element);
            }
          }
          return value;
        });
  }

  /** In JSON an entry is a map of one key. */
  private static Map<?, ?> asMap(Object value) {
    return value instanceof Map.Entry<?, ?> entry
        ? Collections.singletonMap(entry.getKey(), entry.getValue())
        : (Map<?, ?>) value;
  }

  private JavaType typeOfCopy(boolean optional, @Nullable JavaType key, JavaType content) {
    TypeFactory factory = mapper.getTypeFactory();
    if (key != null) {
      return factory.constructMapType(Map.class, key, content);
    }
    return optional
        ? factory.constructReferenceType(Optional.class, content)
        : factory.constructCollectionType(List.class, content);
  }

  private static Object copy(Object container, UnaryOperator<@Nullable Object> each) {
    if (container instanceof Optional<?> optional) {
      return optional.map(each);
    }
    List<@Nullable Object> copy = new ArrayList<>();
    Containers.elements(container).forEach(element -> copy.add(each.apply(element)));
    return copy;
  }

  private static Object copyMap(Map<?, ?> map, UnaryOperator<@Nullable Object> each) {
    Map<Object, @Nullable Object> copy = new LinkedHashMap<>();
    map.forEach((key, value) -> copy.put(key, each.apply(value)));
    return copy;
  }

  @Override
  public List<BeanPropertyWriter> changeProperties(
      SerializationConfig config, BeanDescription.Supplier bean, List<BeanPropertyWriter> all) {
    all.replaceAll(
        usual -> {
          boolean ordinary =
              usual.getClass() == BeanPropertyWriter.class && !Examiner.isCustomized(usual);
          Guard guard = ordinary ? of(usual.getType()) : null;
          return guard == null ? usual : new GuardedProperty(usual, usual.getFullName(), guard);
        });
    return all;
  }

  private static final class GuardedProperty extends BeanPropertyWriter {
    private final Guard guard;

    GuardedProperty(BeanPropertyWriter usual, PropertyName name, Guard guard) {
      super(usual, name);
      this.guard = guard;
    }

    @Override
    protected BeanPropertyWriter _new(PropertyName name) {
      return new GuardedProperty(this, name, guard);
    }

    @Override
    public void serializeAsProperty(Object bean, JsonGenerator json, SerializationContext context)
        throws Exception {
      Object guarded = guard.action.apply(get(bean));
      if (guarded == null || guard.copy == null) {
        super.serializeAsProperty(bean, json, context);
        return;
      }
      json.writeName(getSerializedName());
      if (guard.copy.isJavaLangObject()) {
        context.writeValue(json, guarded);
      } else {
        context.findPrimaryPropertySerializer(guard.copy, this).serialize(guarded, json, context);
      }
    }
  }
}
