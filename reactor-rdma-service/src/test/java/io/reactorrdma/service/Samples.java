package io.reactorrdma.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.leangen.geantyref.TypeFactory;
import io.reactorrdma.service.internal.form.Types;
import java.lang.reflect.Array;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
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
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Currency;
import java.util.Date;
import java.util.Deque;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Makes types, and values of them that are often at an edge, from a seed. */
final class Samples {
  enum Unit {
    mB,
    MB,
    @JsonProperty("kilo")
    KB,
    ANGSTROM {
      @Override
      public String toString() {
        return "Å";
      }
    }
  }

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type", defaultImpl = Charge.class)
  @JsonSubTypes({
    @JsonSubTypes.Type(value = Charge.class, name = "charge"),
    @JsonSubTypes.Type(value = Refund.class, name = "refund")
  })
  interface Entry {}

  record Charge(long cents) implements Entry {}

  record Refund(long cents) implements Entry {}

  @JsonInclude(JsonInclude.Include.NON_EMPTY)
  record Box<T>(T content) {}

  /** Generic and polymorphic at once. */
  @JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
  sealed interface Outcome<T> {}

  record Done<T>(T content) implements Outcome<T> {}

  private static final List<String> TEXTS =
      List.of(
          "",
          " ",
          "null",
          "007",
          "[1]",
          "\"",
          "\\u0041",
          "\0\r\n",
          "茶🍵",
          "\uD83C",
          "\uDF75a\uD83C",
          "\uD83Ca",
          "\uFFFD",
          "@reactor:Long");
  private static final List<Double> DOUBLES =
      List.of(
          0.0,
          -0.0,
          0.1,
          1e17,
          1e300,
          Double.MIN_VALUE,
          Double.MAX_VALUE,
          Double.NaN,
          Double.NEGATIVE_INFINITY);
  private static final List<String> ZONES =
      List.of("Europe/Paris", "Asia/Kathmandu", "UTC", "Z", "GMT+02:00", "Etc/GMT+5", "-03:30:15");

  private final Random random;
  private final Map<Class<?>, Supplier<Object>> scalars = new LinkedHashMap<>();

  Samples(long seed) {
    random = new Random(seed);
    scalars.put(String.class, () -> pick(TEXTS) + pick(TEXTS));
    scalars.put(Boolean.class, random::nextBoolean);
    scalars.put(Byte.class, () -> (byte) whole());
    scalars.put(Character.class, () -> pick(List.of('a', '7', ' ', '\0', '茶', '\uD83C')));
    scalars.put(Short.class, () -> (short) whole());
    scalars.put(Integer.class, () -> (int) whole());
    scalars.put(Long.class, this::whole);
    scalars.put(
        Float.class,
        () ->
            pick(
                List.of(
                    pick(DOUBLES).floatValue(),
                    7.038531e-26f,
                    Float.intBitsToFloat(random.nextInt()))));
    scalars.put(
        Double.class,
        () -> pick(List.of(pick(DOUBLES), Double.longBitsToDouble(random.nextLong()))));
    scalars.put(BigInteger.class, () -> BigInteger.valueOf(whole()).pow(random.nextInt(4)));
    scalars.put(BigDecimal.class, () -> BigDecimal.valueOf(whole(), random.nextInt(60) - 30));
    scalars.put(Unit.class, () -> pick(List.of(Unit.values())));
    scalars.put(UUID.class, () -> new UUID(whole(), whole()));
    scalars.put(URI.class, () -> URI.create(pick(List.of("", "a/b", "https://h/é?q=%20#f"))));
    scalars.put(Currency.class, () -> Currency.getInstance(pick(List.of("EUR", "JPY"))));
    scalars.put(
        Locale.class,
        () ->
            Locale.forLanguageTag(
                pick(List.of("und", "fr", "en-GB", "zh-Hant-TW", "th-TH-u-nu-thai"))));
    scalars.put(Instant.class, this::instant);
    scalars.put(Date.class, () -> Date.from(instant()));
    scalars.put(Duration.class, () -> Duration.ofSeconds(whole() / 2, random.nextInt()));
    scalars.put(
        Period.class, () -> Period.of(random.nextInt(3), -random.nextInt(20), (int) whole()));
    scalars.put(ZoneId.class, () -> ZoneId.of(pick(ZONES)));
    scalars.put(ZoneOffset.class, () -> zoned().getOffset());
    scalars.put(ZonedDateTime.class, this::zoned);
    scalars.put(OffsetDateTime.class, () -> OffsetDateTime.from(zoned()));
    scalars.put(OffsetTime.class, () -> OffsetTime.from(zoned()));
    scalars.put(LocalDateTime.class, () -> LocalDateTime.from(zoned()));
    scalars.put(LocalDate.class, () -> LocalDate.from(zoned()));
    scalars.put(LocalTime.class, () -> LocalTime.from(zoned()));
    scalars.put(Year.class, () -> Year.from(zoned()));
    scalars.put(YearMonth.class, () -> YearMonth.from(zoned()));
    scalars.put(MonthDay.class, () -> MonthDay.from(zoned()));
    scalars.put(Month.class, () -> Month.from(zoned()));
    scalars.put(DayOfWeek.class, () -> DayOfWeek.from(zoned()));
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private long whole() {
    return pick(List.of(0L, -1L, 100L, Long.MIN_VALUE, Long.MAX_VALUE, random.nextLong()));
  }

  /** The second is in the hour that Paris has twice, and the last is often past the year 9999. */
  private Instant instant() {
    long seconds =
        pick(List.of(0L, 1_792_891_800L, (long) random.nextInt(), 200L * random.nextInt()));
    return Instant.ofEpochSecond(seconds, random.nextBoolean() ? 0 : random.nextInt(1_000_000_000));
  }

  private ZonedDateTime zoned() {
    return instant().atZone(ZoneId.of(pick(ZONES)));
  }

  /** Returns a type that is nested at most this deep, and that a method may declare. */
  Type type(int depth) {
    return type(depth, false);
  }

  private Type type(int depth, boolean inRecord) {
    Class<?> scalar = scalar(inRecord);
    if (depth == 0) {
      return random.nextInt(3) > 0
          ? scalar
          : pick(
              List.of(
                  Object.class,
                  inRecord ? Number.class : Object.class,
                  inRecord ? char[].class : long[].class,
                  byte[].class,
                  double[].class,
                  float[].class,
                  Entry.class,
                  OptionalInt.class,
                  OptionalLong.class,
                  OptionalDouble.class));
    }
    Type part = type(depth - 1, inRecord);
    Class<?> sortable = Comparable.class.isAssignableFrom(scalar) ? scalar : String.class;
    return switch (random.nextInt(10)) {
      case 0 -> TypeFactory.arrayOf(part);
      case 1 -> isOptional(part) ? part : generic(Optional.class, part);
      case 2, 3 ->
          generic(
              pick(
                  List.of(
                      List.class,
                      Set.class,
                      Collection.class,
                      Queue.class,
                      Deque.class,
                      Iterable.class)),
              part);
      case 4 ->
          random.nextBoolean()
              ? generic(SortedSet.class, sortable)
              : generic(EnumSet.class, Unit.class);
      case 5 -> generic(pick(List.of(Map.class, HashMap.class, ConcurrentMap.class)), scalar, part);
      case 6 ->
          random.nextBoolean()
              ? generic(SortedMap.class, sortable, part)
              : generic(EnumMap.class, Unit.class, part);
      case 7 -> generic(Outcome.class, type(depth - 1, true));
      default -> generic(Box.class, type(depth - 1, true));
    };
  }

  private Class<?> scalar(boolean inRecord) {
    Class<?> type = pick(List.copyOf(scalars.keySet()));
    return inRecord || (type != Byte.class && type != Character.class) ? type : String.class;
  }

  private static Type generic(Class<?> raw, Type... arguments) {
    return TypeFactory.parameterizedClass(raw, arguments);
  }

  private static boolean isOptional(Type type) {
    return Types.raw(type).getName().startsWith(Optional.class.getName());
  }

  /** Returns a value that is not null, though its parts may be. */
  Object value(Type type) {
    Class<?> raw = Types.raw(type);
    List<Type> parts =
        type instanceof ParameterizedType generic
            ? List.of(generic.getActualTypeArguments())
            : Types.elements(type);
    int size = random.nextInt(4);
    if (scalars.containsKey(raw)) {
      return scalars.get(raw).get();
    } else if (raw == Number.class) {
      return value(
          pick(
              List.of(
                  Byte.class,
                  Integer.class,
                  Long.class,
                  Float.class,
                  Double.class,
                  BigDecimal.class)));
    } else if (raw == Object.class) {
      return value(
          size > 0
              ? untypedScalar()
              : pick(
                  List.of(
                      byte[].class,
                      generic(List.class, raw),
                      generic(Set.class, untypedScalar()),
                      generic(Map.class, untypedScalar(), raw))));
    } else if (raw == Entry.class) {
      return random.nextBoolean() ? new Charge(whole()) : new Refund(whole());
    } else if (raw == Box.class || raw == Outcome.class) {
      return raw == Box.class ? new Box<>(part(parts.get(0))) : new Done<>(part(parts.get(0)));
    } else if (isOptional(raw)) {
      return optional(raw, parts, size == 0);
    } else if (raw.isArray()) {
      Object array = Array.newInstance(raw.getComponentType(), size);
      IntStream.range(0, size).forEach(i -> Array.set(array, i, part(parts.get(0))));
      return array;
    }
    return parts.size() == 2 ? map(raw, parts, size) : collection(raw, parts.get(0), size);
  }

  private Class<?> untypedScalar() {
    Class<?> type = scalar(true);
    return type == Unit.class ? String.class : type;
  }

  private @Nullable Object part(Type type) {
    boolean mayBeNull =
        !isOptional(type) && !(type instanceof Class<?> plain && plain.isPrimitive());
    return mayBeNull && random.nextInt(6) == 0 ? null : value(type);
  }

  private Object optional(Class<?> raw, List<Type> parts, boolean empty) {
    if (raw == OptionalInt.class) {
      return empty ? OptionalInt.empty() : OptionalInt.of((int) whole());
    } else if (raw == OptionalLong.class) {
      return empty ? OptionalLong.empty() : OptionalLong.of(whole());
    } else if (raw == OptionalDouble.class) {
      return empty ? OptionalDouble.empty() : OptionalDouble.of(pick(DOUBLES));
    }
    return empty ? Optional.empty() : Optional.of(value(parts.get(0)));
  }

  private Object map(Class<?> raw, List<Type> parts, int size) {
    Map<Object, @Nullable Object> map = new HashMap<>();
    for (int i = 0; i < size; i++) {
      map.put(
          key(parts.get(0)), raw == ConcurrentMap.class ? value(parts.get(1)) : part(parts.get(1)));
    }
    if (raw == EnumMap.class) {
      Map<Unit, @Nullable Object> byUnit = new EnumMap<>(Unit.class);
      map.forEach((unit, value) -> byUnit.put((Unit) unit, value));
      return byUnit;
    }
    return raw == SortedMap.class
        ? new TreeMap<>(map)
        : raw == ConcurrentMap.class ? new ConcurrentHashMap<>(map) : map;
  }

  /** Jackson refuses a key with half of a surrogate pair. */
  private Object key(Type type) {
    Object key = value(type);
    return UTF_8.newEncoder().canEncode(key.toString()) ? key : key(type);
  }

  @SuppressWarnings("JdkObsolete") // No other queue holds a null.
  private Object collection(Class<?> raw, Type element, int size) {
    if (raw == EnumSet.class) {
      return size == 0 ? EnumSet.noneOf(Unit.class) : EnumSet.of((Unit) value(element), Unit.mB);
    }
    Collection<@Nullable Object> all =
        raw == SortedSet.class
            ? new TreeSet<>()
            : raw == Set.class ? new LinkedHashSet<>() : new LinkedList<>();
    for (int i = 0; i < size; i++) {
      // Jackson makes a set of enums an EnumSet.
      boolean holdsNull =
          raw != SortedSet.class && !(raw == Set.class && Types.raw(element).isEnum());
      all.add(holdsNull ? part(element) : value(element));
    }
    return all;
  }

  /** Returns something that is equal for equal values, even if they hold arrays. */
  static @Nullable Object comparable(@Nullable Object value) {
    List<@Nullable Object> parts = new ArrayList<>();
    if (value instanceof Map<?, ?> map) {
      Map<@Nullable Object, @Nullable Object> copy = new HashMap<>();
      map.forEach((key, each) -> copy.put(key, comparable(each)));
      return copy;
    } else if (value instanceof Collection<?> elements) {
      elements.forEach(each -> parts.add(comparable(each)));
      return value instanceof Set<?> ? new LinkedHashSet<>(parts) : parts;
    } else if (value instanceof Optional<?> optional) {
      return optional.map(Samples::comparable);
    } else if (value instanceof Record) {
      for (RecordComponent component : value.getClass().getRecordComponents()) {
        try {
          parts.add(comparable(component.getAccessor().invoke(value)));
        } catch (ReflectiveOperationException e) {
          throw new LinkageError(component.toString(), e);
        }
      }
    } else if (value != null && value.getClass().isArray()) {
      IntStream.range(0, Array.getLength(value))
          .forEach(i -> parts.add(comparable(Array.get(value, i))));
    } else {
      return value;
    }
    return Arrays.asList(value.getClass(), parts);
  }
}
