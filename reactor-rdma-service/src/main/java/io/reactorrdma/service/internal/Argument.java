package io.reactorrdma.service.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.internal.Text;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.service.RespCodec;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.lang.reflect.Type;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One word of a parameter, in both directions. Immutable. */
final class Argument {
  private static final int MAX_REASON_BYTES = 256;

  final String name;

  private final Method method;
  private final Type type;
  private final boolean nullable;

  // One of these is null.
  private final @Nullable ArgumentReader plain;
  private final @Nullable RespCodec codec;

  Argument(Method method, int index, Type type, Codecs codecs) {
    Parameter parameter = method.getParameters()[index];
    this.method = method;
    this.name = parameter.getName();
    this.type = type;
    plain = ArgumentReader.of(type);
    codec = plain != null ? null : codecs.of(type, "An argument cannot become a %s");
    // Several libraries have an annotation of this name.
    nullable =
        codec != null
            && Stream.of(parameter.getAnnotations(), parameter.getAnnotatedType().getAnnotations())
                .flatMap(Stream::of)
                .anyMatch(each -> each.annotationType().getSimpleName().equals("Nullable"));
  }

  boolean hasCodec() {
    return codec != null;
  }

  /** Returns a word's value, or throws the error to reply with. */
  @Nullable Object read(Request request, int word, boolean nameInErrors) {
    if (plain != null) {
      try {
        return plain.read(request, word);
      } catch (RespException e) {
        throw nameInErrors
            ? new RespException(e.getMessage() + ", for parameter '" + name + "'")
            : e;
      }
    }
    byte[] bytes = request.bytes(word);
    try {
      Object value =
          nullable && bytes.length == 0 ? null : requireNonNull(codec).decode(bytes, type);
      if (value == null && !nullable) {
        throw new IOException("it is null");
      }
      return value;
    } catch (IOException | RuntimeException e) {
      String reason =
          Text.printable(String.valueOf(e.getMessage()).getBytes(UTF_8), MAX_REASON_BYTES);
      throw new RespException(
          "ERR parameter '%s' is not a valid %s: %s".formatted(name, Types.name(type), reason));
    }
  }

  /** Returns a value as an argument of {@code RespClient.request}. Null is the empty word. */
  Object write(@Nullable Object value) {
    if (value == null) {
      if (!nullable) {
        throw isNull();
      }
      return "";
    } else if (codec != null) {
      return Codecs.encode(codec, value, type);
    } else if (value instanceof Enum<?> constant) {
      return constant.name();
    } else if (value instanceof Double || value instanceof Float) {
      return value.toString().replace("Infinity", "inf");
    }
    return value instanceof Boolean ? value.toString() : value;
  }

  IllegalArgumentException isNull() {
    return new IllegalArgumentException(
        "Parameter '%s' of %s is null. Make it the last and an Optional, or if it has a codec, mark it @Nullable"
            .formatted(name, method.getName()));
  }
}
