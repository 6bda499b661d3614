package io.reactorrdma.service.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.service.internal.form.Types;
import io.reactorrdma.service.internal.form.Use;
import io.reactorrdma.service.internal.form.Word;
import java.io.IOException;
import java.lang.reflect.Type;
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

/** Makes the words of JSON, with three {@link Mappers}. Thread-safe. */
public final class JsonForms {
  /** A longer word is not one that somebody typed without its quotes. */
  private static final int MAX_BARE_BYTES = 16 * 1024;

  private final JsonMapper plain;
  private final JsonMapper exact;
  private final JsonMapper tolerant;
  private final Guards guards;

  public JsonForms(JsonMapper application) {
    plain = Mappers.plain(application);
    tolerant = Mappers.tolerant(plain);
    guards = new Guards(plain);
    exact = Mappers.exact(plain, guards);
  }

  public static boolean supports(Type type) {
    Class<?> raw = Types.raw(type);
    return raw == byte[].class
        || (JdkTypes.mayStandAlone(raw)
            && Types.elements(type).stream().allMatch(JsonForms::supports));
  }

  /** Throws an {@link IllegalArgumentException}, which names the part, if one cannot travel. */
  public Word wordOf(Type declared, Use use) {
    JavaType type = plain.constructType(declared);
    Survey survey = Survey.of(type, new Examiner(plain, use));
    Guards.Guard guard = guards.of(type);
    ObjectReader reader = plain.readerFor(type);
    ObjectReader typedReader = tolerant.readerFor(type);
    Function<@Nullable Object, byte[]> plainWriter = writer(plain, type);
    Function<@Nullable Object, byte[]> exactWriter =
        writer(exact, guard == null || guard.copy() == null ? type : guard.copy());
    return Word.of(
        survey.shape(),
        (value, typed) -> {
          try {
            return typed
                ? exactWriter.apply(guard == null ? value : guard.action().apply(value))
                : plainWriter.apply(value);
          } catch (JacksonException e) {
            throw described(e);
          }
        },
        (word, decoding) -> {
          survey.prices().reserve(word, decoding);
          return read(decoding.typed ? typedReader : reader, word);
        });
  }

  /**
   * At the root, Jackson goes either by the declared type, which hides a subclass's properties, or
   * by the value's class, which has no type arguments. In an Optional it combines the two, and the
   * JSON is the same.
   */
  private static Function<@Nullable Object, byte[]> writer(JsonMapper mapper, JavaType type) {
    if (type.isFinal() || type.isContainerType() || type.isReferenceType()) {
      return mapper.writerFor(type)::writeValueAsBytes;
    } else if (!type.hasGenericTypes()) {
      return mapper.writer()::writeValueAsBytes;
    }
    ObjectWriter boxed =
        mapper.writerFor(mapper.getTypeFactory().constructReferenceType(Optional.class, type));
    return value -> boxed.writeValueAsBytes(Optional.ofNullable(value));
  }

  /** Reads JSON, or else a bare word as a JSON string. */
  private @Nullable Object read(ObjectReader reader, byte[] word) throws IOException {
    // Jackson would take these for UTF-16 or UTF-32, whose size Prices cannot judge.
    if (word.length > 1 && (word[0] == 0 || word[1] == 0 || (word[0] & 0xFE) == 0xFE)) {
      throw new IOException("it is not UTF-8");
    }
    try {
      return reader.readValue(word);
    } catch (JacksonException e) {
      String bare = word.length > MAX_BARE_BYTES ? "" : new String(word, UTF_8).strip();
      if (bare.isEmpty() || "{[\"".indexOf(bare.charAt(0)) >= 0) {
        throw described(e);
      }
      return read(reader, plain.writeValueAsBytes(bare));
    }
  }

  private static IOException described(JacksonException error) {
    String path =
        error.getPath().stream()
            .map(step -> Objects.toString(step.getPropertyName(), "" + step.getIndex()))
            .collect(Collectors.joining("."));
    return new IOException(
        (path.isEmpty() ? "" : "at " + path + ": ") + error.getOriginalMessage(), error);
  }
}
