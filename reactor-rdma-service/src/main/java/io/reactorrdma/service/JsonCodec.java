package io.reactorrdma.service;

import io.reactorrdma.service.internal.json.JsonForms;
import java.io.IOException;
import java.lang.reflect.Type;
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
  private final RespCodec forms;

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

  /** Returns the codec behind this one, which can also examine types. */
  RespCodec forms() {
    return forms;
  }

  /** Takes every type but publishers, buffers, and those of the JDK that are not data. */
  @Override
  public boolean supports(Type type) {
    return forms.supports(type);
  }

  /** Returns the value's JSON in UTF-8, as a typed peer gets it. */
  @Override
  public byte[] encode(Object value, Type type) throws IOException {
    return forms.encode(value, type);
  }

  /** Reads JSON, or else a bare word as a JSON string. */
  @Override
  public @Nullable Object decode(byte[] bytes, Type type) throws IOException {
    return forms.decode(bytes, type);
  }
}
