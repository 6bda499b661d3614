package io.reactorrdma.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.service.internal.Types;
import java.io.IOException;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.time.ZoneId;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.Currency;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.json.JsonMapper;

/**
 * The codec for JSON, with Jackson 3. Thread-safe.
 *
 * <p>It keeps the mapper's settings, except that no JSON can name a class: default typing, {@code
 * JsonTypeInfo.Id.CLASS} and values of type {@code Class} are refused. Subtypes that a type lists
 * by name do work. A value that JSON writes as a string, such as a UUID or a time, is also read
 * without its quotes, as one types it at a prompt.
 */
public final class JsonCodec implements RespCodec {
  /**
   * The JDK's types that are data. Others, such as a thread or a file, are a mistake, and a lone
   * byte or char could mean either text or a number.
   */
  private static final List<Class<?>> JDK_DATA =
      List.of(
          Boolean.class,
          CharSequence.class,
          Currency.class,
          Date.class,
          Enum.class,
          Iterable.class,
          Locale.class,
          Map.class,
          Long.class,
          Integer.class,
          Short.class,
          Double.class,
          Float.class,
          BigInteger.class,
          BigDecimal.class,
          Optional.class,
          TemporalAccessor.class,
          TemporalAmount.class,
          URI.class,
          UUID.class,
          ZoneId.class);

  private final JsonMapper mapper;
  private final Map<Type, ObjectReader> readers = new ConcurrentHashMap<>();
  private final Map<Type, ObjectWriter> writers = new ConcurrentHashMap<>();

  private JsonCodec(JsonMapper mapper) {
    this.mapper =
        NoClassNames.applyTo(mapper.rebuild())
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();
  }

  /** Returns a codec with Jackson's default settings. */
  public static JsonCodec create() {
    return new JsonCodec(JsonMapper.shared());
  }

  /** Returns a codec with the settings and modules of a mapper, which it does not change. */
  public static JsonCodec create(JsonMapper mapper) {
    return new JsonCodec(mapper);
  }

  /** Takes every type but publishers, buffers, and those of the JDK that are not data. */
  @Override
  public boolean supports(Type type) {
    Class<?> raw = Types.raw(type);
    boolean data =
        !raw.getName().startsWith("java.")
            || raw == Object.class
            || JDK_DATA.stream().anyMatch(kind -> kind.isAssignableFrom(raw));
    return data
        && Stream.of(Publisher.class, ByteBuf.class).noneMatch(kind -> kind.isAssignableFrom(raw))
        && (raw == byte[].class || Types.elements(type).stream().allMatch(this::supports));
  }

  /** Returns the value's JSON in UTF-8. */
  @Override
  public byte[] encode(Object value, Type type) throws IOException {
    try {
      return writers.computeIfAbsent(type, this::writerFor).writeValueAsBytes(value);
    } catch (JacksonException e) {
      throw new IOException(describe(e), e);
    }
  }

  /** Reads JSON, or else a bare word as a JSON string. */
  @Override
  public @Nullable Object decode(byte[] bytes, Type type) throws IOException {
    ObjectReader reader =
        readers.computeIfAbsent(type, t -> mapper.readerFor(mapper.constructType(t)));
    try {
      return reader.readValue(bytes);
    } catch (JacksonException e) {
      String word = new String(bytes, UTF_8).strip();
      if (word.isEmpty() || "{[\"".indexOf(word.charAt(0)) >= 0) {
        throw new IOException(describe(e), e);
      }
      try {
        return reader.readValue(mapper.writeValueAsBytes(word));
      } catch (JacksonException asString) {
        throw new IOException(describe(asString), e);
      }
    }
  }

  /** A container needs its declared type, but for any other value that would hide a subclass. */
  private ObjectWriter writerFor(Type type) {
    return Types.elements(type).isEmpty()
        ? mapper.writer()
        : mapper.writerFor(mapper.constructType(type));
  }

  private static String describe(JacksonException error) {
    String path =
        error.getPath().stream()
            .map(step -> Objects.toString(step.getPropertyName(), "" + step.getIndex()))
            .collect(Collectors.joining("."));
    return (path.isEmpty() ? "" : "at " + path + ": ") + error.getOriginalMessage();
  }
}
