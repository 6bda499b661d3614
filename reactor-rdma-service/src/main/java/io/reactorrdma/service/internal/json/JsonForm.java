package io.reactorrdma.service.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.resp.RespValue;
import io.reactorrdma.service.internal.form.Word;
import java.io.IOException;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.json.JsonMapper;

/** One declared type as JSON. Immutable. */
final class JsonForm extends Word {
  /** A longer word is not one that somebody typed without its quotes. */
  private static final int MAX_BARE_BYTES = 16 * 1024;

  private final JsonMapper mapper;
  private final Prices prices;
  private final Guards.@Nullable Guard guard;
  private final ObjectReader reader;
  private final Function<Object, byte[]> plainWriter;
  private final Function<Object, byte[]> exactWriter;

  JsonForm(
      JavaType type,
      JsonTypes.Survey survey,
      Guards.@Nullable Guard guard,
      JsonMapper plain,
      JsonMapper exact) {
    super(survey.shape());
    this.mapper = plain;
    this.prices = survey.prices();
    this.guard = guard;
    reader = plain.readerFor(type);
    plainWriter = writer(plain, type);
    exactWriter = writer(exact, guard == null ? type : guard.written());
  }

  /**
   * At the root, Jackson goes either by the declared type, which hides a subclass's properties, or
   * by the value's class, which has no type arguments. In an Optional it combines the two, and the
   * JSON is the same.
   */
  private static Function<Object, byte[]> writer(JsonMapper mapper, JavaType type) {
    if (type.isFinal() || type.isContainerType() || type.isReferenceType()) {
      return mapper.writerFor(type)::writeValueAsBytes;
    } else if (!type.hasGenericTypes()) {
      return mapper.writer()::writeValueAsBytes;
    }
    ObjectWriter boxed =
        mapper.writerFor(mapper.getTypeFactory().constructReferenceType(Optional.class, type));
    return value -> boxed.writeValueAsBytes(Optional.of(value));
  }

  @Override
  public byte[] toWord(Object value, boolean typed) {
    try {
      return typed
          ? exactWriter.apply(guard == null ? value : Objects.requireNonNull(guard.apply(value)))
          : plainWriter.apply(value);
    } catch (JacksonException e) {
      throw new IllegalArgumentException(describe(e), e);
    }
  }

  /** Reads JSON, or else a bare word as a JSON string. */
  @Override
  public @Nullable Object fromWord(byte[] word, boolean typed) throws IOException {
    // Jackson would take these for UTF-16 or UTF-32, whose size Prices cannot judge.
    if (word.length > 1 && (word[0] == 0 || word[1] == 0 || (word[0] & 0xFE) == 0xFE)) {
      throw new IOException("it is not UTF-8");
    }
    try {
      return reader.readValue(word);
    } catch (JacksonException e) {
      String bare = word.length > MAX_BARE_BYTES ? "" : new String(word, UTF_8).strip();
      if (bare.isEmpty() || "{[\"".indexOf(bare.charAt(0)) >= 0) {
        throw new IOException(describe(e), e);
      }
      try {
        return reader.readValue(mapper.writeValueAsBytes(bare));
      } catch (JacksonException asString) {
        throw new IOException(describe(asString), e);
      }
    }
  }

  @Override
  public long heapBytes(byte[] word) {
    return prices.of(word);
  }

  @Override
  public long heapBytes(RespValue reply, boolean alone) {
    return reply.isNil() ? 0 : alone ? prices.of(reply.asBytes()) : prices.count(reply.asBytes());
  }

  private static String describe(JacksonException error) {
    String path =
        error.getPath().stream()
            .map(step -> Objects.toString(step.getPropertyName(), "" + step.getIndex()))
            .collect(Collectors.joining("."));
    return (path.isEmpty() ? "" : "at " + path + ": ") + error.getOriginalMessage();
  }
}
