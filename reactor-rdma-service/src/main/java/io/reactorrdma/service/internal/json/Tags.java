package io.reactorrdma.service.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.service.internal.form.Containers;
import io.reactorrdma.service.internal.form.NumberParser;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Month;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.Currency;
import java.util.Date;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.std.DelegatingDeserializer;

/**
 * Keeps the class of a value that is declared only as Object or Number, where JSON would lose it.
 * The long 3 becomes <code>{"@reactor:Long":"3"}</code>. A tag is looked up in the fixed list here,
 * so it never loads a class.
 */
final class Tags {
  private record Tag(String name, Function<Object, String> text, Function<String, ?> parser) {}

  private static final String PREFIX = "@reactor:";
  private static final String SET = PREFIX + "Set";
  private static final String OPTIONAL = PREFIX + "Optional";

  /** A map whose keys are not all plain text, as its keys and values in turn. */
  private static final String MAP = PREFIX + "Map";

  /** Jackson's own limit. It also stops a collection that holds itself. */
  private static final int MAX_DEPTH = 500;

  private static final Map<Class<?>, Tag> BY_CLASS = new HashMap<>();
  private static final Map<String, Tag> BY_NAME = new HashMap<>();

  static {
    add(Byte.class, Byte::valueOf);
    add(Short.class, Short::valueOf);
    add(Long.class, Long::valueOf);
    add(Float.class, Float::valueOf);
    add(Double.class, Double::valueOf);
    add(Character.class, text -> text.charAt(0));
    add(BigInteger.class, text -> NumberParser.toBigInteger(text.getBytes(UTF_8)));
    add(BigDecimal.class, text -> NumberParser.toBigDecimal(text.getBytes(UTF_8)));
    add(UUID.class, UUID::fromString);
    add(URI.class, URI::create);
    add(Currency.class, Currency::getInstance);
    add(Instant.class, Instant::parse);
    add(Duration.class, Duration::parse);
    add(Period.class, Period::parse);
    add(LocalDate.class, LocalDate::parse);
    add(LocalTime.class, LocalTime::parse);
    add(LocalDateTime.class, LocalDateTime::parse);
    add(OffsetTime.class, OffsetTime::parse);
    add(OffsetDateTime.class, OffsetDateTime::parse);
    add(ZonedDateTime.class, ZonedDateTime::parse);
    add(ZoneId.class, ZoneId::of);
    add(MonthDay.class, MonthDay::parse);
    add(Month.class, Month::valueOf);
    add(DayOfWeek.class, DayOfWeek::valueOf);
    add(Year.class, text -> Year.of(Integer.parseInt(text)));
    add(
        YearMonth.class,
        month -> month.atDay(1).toString(),
        text -> YearMonth.from(LocalDate.parse(text)));
    add(Locale.class, Locale::toLanguageTag, Locale::forLanguageTag);
    add(Date.class, date -> date.toInstant().toString(), text -> Date.from(Instant.parse(text)));
    add(byte[].class, Base64.getEncoder()::encodeToString, Base64.getDecoder()::decode);
  }

  private Tags() {}

  private static <T> void add(Class<T> type, Function<String, T> parser) {
    add(type, Object::toString, parser);
  }

  private static <T> void add(Class<T> type, Function<T, String> text, Function<String, T> parser) {
    Tag tag = new Tag(PREFIX + type.getSimpleName(), value -> text.apply(type.cast(value)), parser);
    BY_CLASS.put(type, tag);
    BY_NAME.put(tag.name, tag);
  }

  /** Returns what to write in a value's place. It changes nothing that it is given. */
  static @Nullable Object wrap(@Nullable Object value) {
    return wrap(value, 0);
  }

  private static @Nullable Object wrap(@Nullable Object value, int depth) {
    if (value == null
        || value instanceof String
        || (value instanceof Double real && Double.isFinite(real))
        || (value instanceof Long whole && whole != whole.intValue())) {
      return value;
    } else if (depth > MAX_DEPTH) {
      throw new IllegalArgumentException("it is nested more than " + MAX_DEPTH + " deep");
    }
    Tag tag = BY_CLASS.get(value instanceof ZoneId ? ZoneId.class : value.getClass());
    if (tag != null) {
      return Map.of(tag.name, tag.text.apply(value));
    } else if (value instanceof Set<?> || value instanceof Optional<?>) {
      return Map.of(value instanceof Set<?> ? SET : OPTIONAL, wrapAll(value, depth));
    } else if (value instanceof Collection<?> || value instanceof Object[]) {
      return wrapAll(value, depth);
    }
    if (value.getClass() == Object.class || !JdkTypes.mayStandAlone(value.getClass())) {
      throw new IllegalArgumentException(
          "a " + value.getClass().getName() + " is not data that JSON can carry");
    }
    return value instanceof Map<?, ?> map ? wrapMap(map, depth) : value;
  }

  private static Object wrapMap(Map<?, ?> map, int depth) {
    if (!map.keySet().stream()
        .allMatch(key -> key instanceof String name && !name.startsWith(PREFIX))) {
      List<Object> flat =
          map.entrySet().stream()
              .flatMap(each -> Stream.<Object>of(each.getKey(), each.getValue()))
              .toList();
      return Map.of(MAP, wrapAll(flat, depth));
    }
    Map<Object, @Nullable Object> copy = new LinkedHashMap<>();
    map.forEach((key, each) -> copy.put(key, wrap(each, depth + 1)));
    return copy;
  }

  private static List<@Nullable Object> wrapAll(Object container, int depth) {
    List<@Nullable Object> copy = new ArrayList<>();
    for (Object element : Containers.elements(container)) {
      copy.add(wrap(element, depth + 1));
    }
    return copy;
  }

  /** Undoes {@link #wrap} in the lists and maps that Jackson has just made. */
  @SuppressWarnings("unchecked")
  private static @Nullable Object unwrap(@Nullable Object read) {
    if (read instanceof List<?>) {
      ((List<@Nullable Object>) read).replaceAll(Tags::unwrap);
    } else if (read instanceof Map<?, ?>) {
      Map<String, @Nullable Object> map = (Map<String, @Nullable Object>) read;
      map.replaceAll((key, value) -> unwrap(value));
      if (map.size() == 1) {
        String name = map.keySet().iterator().next();
        return name.startsWith(PREFIX) ? untagged(name, map.get(name)) : map;
      }
    }
    return read;
  }

  private static Object untagged(String name, @Nullable Object content) {
    Tag tag = BY_NAME.get(name);
    if (tag != null && content instanceof String text) {
      return tag.parser.apply(text);
    } else if (name.equals(SET) && content instanceof List<?> elements) {
      return new LinkedHashSet<>(elements);
    } else if (name.equals(OPTIONAL) && content instanceof List<?> one) {
      return one.stream().findFirst();
    } else if (name.equals(MAP) && content instanceof List<?> flat) {
      Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
      for (int i = 0; i < flat.size(); i += 2) {
        map.put(flat.get(i), flat.get(i + 1));
      }
      return map;
    }
    throw new IllegalArgumentException("it has a tag that is unknown or malformed");
  }

  /** Writes any value with its tags. */
  static final class Writer extends ValueSerializer<Object> {
    @Override
    public void serialize(Object value, JsonGenerator json, SerializationContext context) {
      context.writeValue(json, wrap(value));
    }
  }

  /** Has tags read wherever Object or Number is declared. */
  static final class Modifier extends ValueDeserializerModifier {
    private static final long serialVersionUID = 1L;

    @Override
    public ValueDeserializer<?> modifyDeserializer(
        DeserializationConfig config, BeanDescription.Supplier bean, ValueDeserializer<?> usual) {
      Class<?> type = bean.getBeanClass();
      return type == Object.class || type == Number.class ? new Reader(usual, type) : usual;
    }
  }

  private static final class Reader extends DelegatingDeserializer {
    private final Class<?> type;

    Reader(ValueDeserializer<?> usual, Class<?> type) {
      super(usual);
      this.type = type;
    }

    @Override
    protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> usual) {
      return new Reader(usual, type);
    }

    @Override
    public @Nullable Object deserialize(JsonParser json, DeserializationContext context) {
      return type == Number.class && json.hasToken(JsonToken.START_OBJECT)
          ? type.cast(context.readValue(json, Object.class))
          : unwrap(super.deserialize(json, context));
    }
  }
}
