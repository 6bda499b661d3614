package io.reactorrdma.service;

import io.reactorrdma.service.internal.form.Decoding;
import io.reactorrdma.service.internal.form.Forms;
import io.reactorrdma.service.internal.form.Use;
import io.reactorrdma.service.internal.form.Word;
import io.reactorrdma.service.internal.json.JsonForms;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/**
 * The codec for JSON, with Jackson 3. Thread-safe.
 *
 * <p>It keeps the mapper's modules and settings, with two exceptions. No JSON can name a class:
 * default typing, {@code JsonTypeInfo.Id.CLASS} and values of type {@code Class} are refused, while
 * subtypes that a type lists by name do work. And between a typed client and its server, no setting
 * applies that would lose a part of a value, such as a time's zone or an empty list.
 *
 * <p>A value that JSON writes as a string, such as a UUID or a time, is also read without its
 * quotes, as one types it at a prompt.
 */
public final class JsonCodec implements RespCodec {
  private final JsonForms forms;
  private final Map<Type, Word> written = new ConcurrentHashMap<>();
  private final Map<Type, Word> read = new ConcurrentHashMap<>();

  private JsonCodec(JsonMapper mapper) {
    forms = new JsonForms(mapper);
  }

  /** Returns a codec with Jackson's default settings. */
  public static JsonCodec create() {
    return new JsonCodec(JsonMapper.shared());
  }

  /** Returns a codec with the settings and modules of a mapper, which it does not change. */
  public static JsonCodec create(JsonMapper mapper) {
    return new JsonCodec(mapper);
  }

  /** Returns this codec as services use it, so that it examines each type at the start. */
  Forms.Codec examining() {
    return new Forms.Codec(JsonForms::supports, forms::wordOf, true);
  }

  /** Takes every type but publishers, buffers, and those of the JDK that are not data. */
  @Override
  public boolean supports(Type type) {
    return JsonForms.supports(type);
  }

  /** Returns the value's JSON in UTF-8, as a typed peer gets it. */
  @Override
  public byte[] encode(Object value, Type type) throws IOException {
    try {
      Word word = written.computeIfAbsent(type, each -> forms.wordOf(each, Use.WRITE));
      return word.writer().write(value, true);
    } catch (IllegalArgumentException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  /** Reads JSON, or else a bare word as a JSON string. */
  @Override
  public @Nullable Object decode(byte[] bytes, Type type) throws IOException {
    try (Decoding decoding = new Decoding(true)) {
      Word word = read.computeIfAbsent(type, each -> forms.wordOf(each, Use.READ));
      return word.reader().read(bytes, decoding);
    } catch (IllegalArgumentException | Decoding.Exceeded e) {
      throw new IOException(e.getMessage(), e);
    }
  }
}
