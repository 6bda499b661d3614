package io.reactorrdma.service.internal.json;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.reactorrdma.service.internal.form.Containers;
import io.reactorrdma.service.internal.form.Shape;
import io.reactorrdma.service.internal.form.Types;
import io.reactorrdma.service.internal.form.Use;
import java.io.OutputStream;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URI;
import java.net.URL;
import java.util.ArrayList;
import java.util.Date;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.annotation.JsonDeserialize;
import tools.jackson.databind.annotation.JsonSerialize;
import tools.jackson.databind.annotation.JsonTypeIdResolver;
import tools.jackson.databind.deser.AbstractDeserializer;
import tools.jackson.databind.deser.ValueInstantiator;
import tools.jackson.databind.deser.bean.BeanDeserializerBase;
import tools.jackson.databind.introspect.AnnotatedClass;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.ser.AnyGetterWriter;
import tools.jackson.databind.ser.bean.BeanSerializerBase;
import tools.jackson.databind.ser.impl.UnknownSerializer;
import tools.jackson.databind.ser.jdk.JDKKeySerializers;
import tools.jackson.databind.ser.std.StdContainerSerializer;

/**
 * Asks Jackson how it would write and read one type, and refuses the type if its values would not
 * arrive equal. Where the application has given Jackson code of its own, that code is trusted.
 * Owned by one thread.
 */
final class Examiner {
  /** One type: its kind in a {@link Shape}, the types that it holds, and what it costs itself. */
  record Node(String kind, Map<String, JavaType> parts, Prices prices) {}

  private final JsonMapper mapper;
  private final DeserializationContext reading;
  private final SerializationContext writing;
  private final Use use;

  Examiner(JsonMapper mapper, Use use) {
    this.mapper = mapper;
    this.use = use;
    try (JsonParser parser = mapper.createParser("");
        JsonGenerator generator = mapper.createGenerator(OutputStream.nullOutputStream())) {
      reading = (DeserializationContext) parser.objectReadContext();
      writing = (SerializationContext) generator.objectWriteContext();
    }
  }

  /** Tells whether a property's author has chosen its JSON, and so answers for it. */
  static boolean isCustomized(BeanProperty property) {
    return property.getAnnotation(JsonSerialize.class) != null
        || property.getAnnotation(JsonDeserialize.class) != null
        || property.getAnnotation(JsonTypeInfo.class) != null;
  }

  /** Returns the type of a container's elements, or of a map's values. */
  static JavaType contentOf(JavaType type) {
    return type.isContainerType() || type.isReferenceType()
        ? type.getContentType()
        : type.containedTypeOrUnknown(type.hasRawClass(Map.Entry.class) ? 1 : 0);
  }

  /** Returns the type of a map's keys, or of an entry's key; null for any other type. */
  static @Nullable JavaType keyOf(JavaType type) {
    return type.hasRawClass(Map.Entry.class) ? type.containedTypeOrUnknown(0) : type.getKeyType();
  }

  /** Throws an {@link IllegalArgumentException} or Jackson's own if the type cannot travel. */
  Node examine(JavaType type) {
    Class<?> raw = Types.raw(type.getRawClass());
    if (raw == Void.class) {
      return new Node(Shape.ANY_KIND, Map.of(), Prices.UNTYPED);
    } else if (raw == Object.class || raw == Number.class || Types.is(raw, JsonNode.class)) {
      return leaf(raw, Prices.UNTYPED);
    } else if (JdkTypes.isActive(raw)) {
      throw notData(raw);
    } else if (raw == Class.class && use.reads()) {
      throw namesAClass(raw);
    } else if (raw == byte[].class || raw == char[].class || Types.is(raw, CharSequence.class)) {
      return leaf(raw.isArray() ? raw : String.class, Prices.scalar(48));
    } else if (raw.isEnum()) {
      requireDistinctConstants(type);
      return leaf(raw, Prices.FREE);
    }
    ValueDeserializer<?> reader =
        use.reads() ? reading.findContextualValueDeserializer(type, null) : null;
    String loss = JdkTypes.lossOf(raw);
    if (loss != null && use == Use.BOTH && isJacksons(reader)) {
      throw refusal(raw, loss);
    }
    if (type.isReferenceType()) {
      Containers.requireCanHold(Optional.class, type.getContentType().getRawClass(), use);
      Node content = examine(type.getContentType());
      return new Node(content.kind, content.parts, content.prices.and(Prices.OPTIONAL));
    } else if (type.isContainerType() || raw == Iterable.class || raw == Map.Entry.class) {
      return container(type);
    }
    ValueSerializer<?> writer = use.writes() ? writing.findValueSerializer(type) : null;
    boolean readAsBean =
        reader instanceof BeanDeserializerBase || reader instanceof AbstractDeserializer;
    if (Types.isJdks(raw)) {
      boolean data = JdkTypes.mayStandAlone(raw);
      if (use.reads() ? readAsBean : writesProperties(writer) && !data && loss == null) {
        throw data ? refusal(raw, "is abstract. Declare the value's own class") : notData(raw);
      }
      return leaf(raw, type.isPrimitive() ? Prices.FREE : Prices.scalar(sizeOf(raw)));
    }
    return bean(type, reader, writer);
  }

  private static int sizeOf(Class<?> scalar) {
    if (scalar == URI.class || scalar == URL.class || scalar == Locale.class) {
      return 400;
    }
    return scalar == UUID.class || scalar.getPackageName().equals("java.lang") ? 32 : 128;
  }

  private Node container(JavaType type) {
    Class<?> raw = type.getRawClass();
    JavaType content = contentOf(type);
    JavaType key = keyOf(type);
    Containers.requireCanHold(raw, (key == null ? content : key).getRawClass(), use);
    if (use == Use.BOTH) {
      BeanFields.requireNoneBesideElements(raw);
    }
    Map<String, JavaType> parts = new TreeMap<>(Map.of(Shape.ELEMENT, content));
    if (key != null) {
      requireReadableKeys(key);
      parts.put(Shape.KEY, key);
      // An EnumMap has a place for every constant.
      int places = key.getRawClass().isEnum() ? key.getRawClass().getEnumConstants().length : 0;
      return new Node(
          Shape.MAP + Shape.IN_JSON, parts, Prices.MAP.and(Prices.bean(64 + 8 * places)));
    }
    boolean packed = raw.isArray() || raw.isAssignableFrom(ArrayList.class);
    return new Node(
        (Types.is(raw, Set.class) ? Shape.SET : Shape.LIST) + Shape.IN_JSON,
        parts,
        content.isPrimitive() ? Prices.PRIMITIVES : packed ? Prices.LIST : Prices.HASHED);
  }

  /** Jackson writes an unknown key with toString, and reads it with any constructor of a String. */
  private void requireReadableKeys(JavaType key) {
    Class<?> raw = key.getRawClass();
    if (use != Use.BOTH || Types.isJdks(raw) || raw.isEnum() || raw.isArray()) {
      return;
    }
    if (writing.findKeySerializer(key, null) instanceof JDKKeySerializers.Default
        && !hasOwnText(raw)) {
      throw refusal(
          raw, "has no text to be a key in JSON. Give it a @JsonValue, or use a List of records");
    }
  }

  private static boolean hasOwnText(Class<?> type) {
    try {
      Method toString = type.getMethod("toString");
      // The one that the compiler gives a record is final.
      return toString.getDeclaringClass() != Object.class
          && !(type.isRecord() && Modifier.isFinal(toString.getModifiers()));
    } catch (NoSuchMethodException anInterface) {
      return false;
    }
  }

  private void requireDistinctConstants(JavaType type) {
    for (Object constant :
        use == Use.BOTH ? type.getRawClass().getEnumConstants() : new Object[0]) {
      Object read = mapper.readValue(mapper.writeValueAsBytes(constant), type);
      if (!constant.equals(read)) {
        throw refusal(
            type.getRawClass(),
            "would turn %s into %s. Give each constant a @JsonProperty of its own"
                .formatted(
                    ((Enum<?>) constant).name(),
                    read instanceof Enum<?> other ? other.name() : null));
      }
    }
  }

  private Node bean(
      JavaType type, @Nullable ValueDeserializer<?> reader, @Nullable ValueSerializer<?> writer) {
    Class<?> raw = type.getRawClass();
    Map<String, JavaType> parts = new TreeMap<>();
    Prices prices = Prices.bean(BeanFields.sizeOf(raw));
    JsonTypeInfo.Id id = typeIdOf(type);
    if (use.reads() && namesAClass(id)) {
      throw namesAClass(raw);
    } else if (id == JsonTypeInfo.Id.CUSTOM) {
      return leaf(raw, prices.and(Prices.UNTYPED).and(Prices.SUBTYPES));
    } else if (id != JsonTypeInfo.Id.NONE) {
      prices = prices.and(Prices.SUBTYPES);
      for (Class<?> subtype : subtypesOf(type)) {
        if (subtype != raw) {
          parts.put(
              "(" + subtype.getSimpleName() + ")", reading.constructSpecializedType(type, subtype));
        }
      }
    }
    if (!parts.isEmpty() && type.isAbstract()) {
      return new Node(raw.getSimpleName(), parts, prices);
    } else if (reader instanceof AbstractDeserializer) {
      throw refusal(
          raw,
          "is abstract, so a receiver cannot tell which class to make. List its subtypes with @JsonTypeInfo(use = NAME) and @JsonSubTypes, or declare one of them");
    }
    boolean readByProperties =
        reader == null
            || (reader instanceof BeanDeserializerBase bean
                && isMadeOfProperties(raw, bean.getValueInstantiator(), writer));
    if (!readByProperties || (writer != null && !writesProperties(writer))) {
      return new Node(raw.getSimpleName(), parts, prices.and(Prices.UNTYPED));
    }
    Map<String, BeanProperty> read = new TreeMap<>();
    Map<String, BeanProperty> written = new TreeMap<>();
    boolean open = false;
    if (reader instanceof BeanDeserializerBase bean) {
      bean.properties().forEachRemaining(property -> read.put(property.getName(), property));
      bean.creatorProperties().forEachRemaining(property -> read.put(property.getName(), property));
      open = bean.hasAnySetter();
    }
    if (writer != null) {
      writer.properties().forEachRemaining(property -> written.put(property.getName(), property));
      written.values().removeIf(AnyGetterWriter.class::isInstance);
    }
    Map<String, BeanProperty> both = use.reads() ? read : written;
    if (use == Use.BOTH) {
      both.keySet().retainAll(written.keySet());
      if (!open && !type.isAbstract()) {
        BeanFields.requireAllTravel(type, both.keySet(), writing, reading);
      }
    }
    both.forEach((name, property) -> parts.put(name, typeOf(property)));
    return new Node(raw.getSimpleName(), parts, open ? prices.and(Prices.UNTYPED) : prices);
  }

  /** Returns false for a class that is made from one value, as with {@code @JsonValue}. */
  private static boolean isMadeOfProperties(
      Class<?> raw, ValueInstantiator maker, @Nullable ValueSerializer<?> writer) {
    if (maker.canCreateUsingDelegate() || maker.canCreateUsingArrayDelegate()) {
      return false;
    } else if (maker.canCreateUsingDefault() || maker.canCreateFromObjectWith()) {
      return true;
    } else if (!maker.canInstantiate() || writesProperties(writer)) {
      boolean inner = raw.isMemberClass() && !Modifier.isStatic(raw.getModifiers());
      throw refusal(
          raw,
          "has no constructor that Jackson can call. "
              + (inner
                  ? "Make it a static class"
                  : "Make it a record, or give it a @JsonCreator or a constructor with no parameters"));
    }
    return false;
  }

  /** Returns Void for a property that is not to be examined. */
  private JavaType typeOf(BeanProperty property) {
    JsonTypeInfo info = property.getAnnotation(JsonTypeInfo.class);
    if (info != null && use.reads() && namesAClass(info.use())) {
      throw namesAClass(property.getMember().getDeclaringClass());
    }
    return isCustomized(property) ? mapper.constructType(Void.class) : property.getType();
  }

  /**
   * Tells whether a type is written as a plain Optional, list or map would be, so that a copy will
   * do.
   */
  boolean isOnlyItsElements(JavaType type) {
    Class<?> raw = type.getRawClass();
    if (!type.isContainerType() || Types.elements(raw).isEmpty()) {
      return Types.isOptional(raw) || raw == Iterable.class || raw == Map.Entry.class;
    }
    return raw.isArray()
        || Types.isJdks(raw)
        || (typeIdOf(type) == JsonTypeInfo.Id.NONE
            && !writing.introspectClassAnnotations(type).hasAnnotation(JsonSerialize.class)
            && writing.findValueSerializer(type) instanceof StdContainerSerializer);
  }

  /** Returns the classes that a type's values can arrive as, or null if that needs no check. */
  @Nullable Set<Class<?>> classesOf(JavaType type) {
    Class<?> raw = type.getRawClass();
    if (Types.isJdks(raw) || raw.isEnum()) {
      return raw == Date.class ? Set.of(raw) : null;
    }
    JsonTypeInfo.Id id = typeIdOf(type);
    if (id != JsonTypeInfo.Id.NONE) {
      return id == JsonTypeInfo.Id.CUSTOM || namesAClass(id) ? null : subtypesOf(type);
    }
    try {
      return !type.isAbstract()
              && reading.findContextualValueDeserializer(type, null)
                  instanceof BeanDeserializerBase bean
              && bean.handledType() == raw
              && bean.getValueInstantiator().getValueClass() == raw
              && !bean.getValueInstantiator().canCreateUsingDelegate()
              && writing.findValueSerializer(type) instanceof BeanSerializerBase
          ? Set.of(raw)
          : null;
    } catch (JacksonException unreadable) {
      // No typed caller can declare it.
      return null;
    }
  }

  private JsonTypeInfo.Id typeIdOf(JavaType type) {
    AnnotatedClass annotated = writing.introspectClassAnnotations(type);
    JsonTypeInfo.Value info =
        writing.getAnnotationIntrospector().findPolymorphicTypeInfo(writing.getConfig(), annotated);
    if (info == null) {
      return JsonTypeInfo.Id.NONE;
    }
    return annotated.hasAnnotation(JsonTypeIdResolver.class)
        ? JsonTypeInfo.Id.CUSTOM
        : info.getIdType();
  }

  /** Returns the concrete classes that a polymorphic type knows of, itself included. */
  private Set<Class<?>> subtypesOf(JavaType type) {
    AnnotatedClass annotated = writing.introspectClassAnnotations(type);
    SerializationConfig config = writing.getConfig();
    JsonTypeInfo info = annotated.getAnnotation(JsonTypeInfo.class);
    Set<Class<?>> classes = new HashSet<>(List.of(type.getRawClass()));
    config
        .getSubtypeResolver()
        .collectAndResolveSubtypesByTypeId(config, annotated)
        .forEach(named -> classes.add(named.getType()));
    if (info != null) {
      classes.add(info.defaultImpl());
    }
    classes.removeIf(
        each ->
            !type.isTypeOrSuperTypeOf(each)
                || (Modifier.isAbstract(each.getModifiers()) && !each.isEnum()));
    return classes;
  }

  private static boolean writesProperties(@Nullable ValueSerializer<?> writer) {
    return writer instanceof BeanSerializerBase || writer instanceof UnknownSerializer;
  }

  private static boolean isJacksons(@Nullable Object handler) {
    return handler != null && handler.getClass().getName().startsWith("tools.jackson.databind.");
  }

  private static Node leaf(Class<?> type, Prices prices) {
    return new Node(type.getSimpleName(), Map.of(), prices);
  }

  private static boolean namesAClass(JsonTypeInfo.Id id) {
    return id == JsonTypeInfo.Id.CLASS || id == JsonTypeInfo.Id.MINIMAL_CLASS;
  }

  private static IllegalArgumentException namesAClass(Class<?> type) {
    return refusal(
        type,
        "would let a peer name a class. Use a String, or list subtypes with @JsonTypeInfo(use = NAME)");
  }

  private static IllegalArgumentException notData(Class<?> type) {
    return refusal(
        type, "is not data that JSON can carry. Use a type that is, or mark it @JsonIgnore");
  }

  static IllegalArgumentException refusal(Class<?> type, String why) {
    return new IllegalArgumentException("A " + type.getName() + " " + why);
  }
}
