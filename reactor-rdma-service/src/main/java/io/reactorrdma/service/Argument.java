package io.reactorrdma.service;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.service.internal.form.Buffers;
import io.reactorrdma.service.internal.form.Containers;
import io.reactorrdma.service.internal.form.Decoding;
import io.reactorrdma.service.internal.form.Forms;
import io.reactorrdma.service.internal.form.Shape;
import io.reactorrdma.service.internal.form.Types;
import io.reactorrdma.service.internal.form.Use;
import io.reactorrdma.service.internal.form.Word;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The words of one parameter, in both directions. Immutable. */
final class Argument {
  /** How many words a parameter takes. Only the last may take other than one. */
  enum Count {
    ONE("("),
    OPTIONAL("["),
    REST("*");

    /** What starts such a parameter in the text of a {@link Signature}. */
    final String mark;

    Count(String mark) {
      this.mark = mark;
    }
  }

  // A command has no null, so a typed caller sends one of these. No text starts with their first
  // byte. From a stock client they are ordinary bytes. The second is also an empty Optional.
  private static final byte[] NULL = "\377reactor-rdma:null".getBytes(ISO_8859_1);
  private static final byte[] NULL_ELEMENT = "\377reactor-rdma:null-element".getBytes(ISO_8859_1);

  private static final String IS_NULL = "is null. If it may be, mark it with JSpecify's @Nullable";
  private static final String HOLDS_NULL =
      "holds a null. If it may, mark its elements with JSpecify's @Nullable";
  private static final int MAX_REASON_BYTES = 256;

  /** The place among all of the method's parameters. */
  final int index;

  final Count count;

  /** Null unless its word is a buffer. */
  final @Nullable Buffers buffers;

  private final Declaration declared;
  private final Class<?> raw;
  private final boolean optional;

  // Each word is the value itself, or an element of it.
  private final Type wordType;
  private final Word word;
  private final boolean nullableWords;

  /** A list is many words at the end of a command, and one elsewhere. This is its other form. */
  private final @Nullable Argument moved;

  Argument(Declaration declared, boolean isLast, Forms forms, Use use) {
    this(declared, isLast, forms, use, movedForm(declared, isLast, forms, use));
  }

  private Argument(
      Declaration declared, boolean isLast, Forms forms, Use use, @Nullable Argument moved) {
    this.declared = declared;
    this.moved = moved;
    index = declared.index();
    raw = Types.raw(declared.type());
    optional = raw == Optional.class;
    try {
      boolean many = isLast && takesWords(declared.type(), forms);
      count = many ? Count.REST : isLast && optional ? Count.OPTIONAL : Count.ONE;
      wordType = many || optional ? Types.elements(declared.type()).get(0) : declared.type();
      if (optional) {
        Containers.requireCanHold(raw, Types.raw(wordType), use);
      }
      buffers = Buffers.of(wordType);
      word = forms.word(buffers == null ? wordType : byte[].class, use);
    } catch (IllegalArgumentException e) {
      throw declared.cannotTravel(e);
    }
    nullableWords =
        count == Count.REST
            ? declared.nullableElements() && !Types.isPrimitive(wordType)
            : mayBeNull();
  }

  private static boolean takesWords(Type type, Forms forms) {
    Class<?> raw = Types.raw(type);
    return (raw == List.class || (raw.isArray() && raw != byte[].class)) && forms.takesWords(type);
  }

  private static @Nullable Argument movedForm(
      Declaration declared, boolean isLast, Forms forms, Use use) {
    try {
      return takesWords(declared.type(), forms)
          ? new Argument(declared, !isLast, forms, use, null)
          : null;
    } catch (IllegalArgumentException noCodec) {
      return null;
    }
  }

  /** Returns the form that reads what a caller sends as so many words, or else the nearest. */
  Argument sentAs(Count sent) {
    return moved != null && (sent == Count.REST) != (count == Count.REST) ? moved : this;
  }

  boolean mayBeNull() {
    return optional || declared.nullable();
  }

  boolean mayBeAbsent() {
    return mayBeNull() || count == Count.REST;
  }

  Shape shape() {
    return count == Count.REST ? Shape.listOf(word.form().shape()) : word.form().shape();
  }

  Signature.Parameter signature() {
    return new Signature.Parameter(declared.named() ? declared.name() : "", count, shape());
  }

  String docs() {
    String name = declared.name();
    return count == Count.ONE ? name : "[" + name + (count == Count.REST ? "...]" : "]");
  }

  /** Returns the value for a caller that lacks this parameter, which {@link #mayBeAbsent}. */
  @Nullable Object absent() {
    return optional ? Optional.empty() : declared.nullable() ? null : container(new ArrayList<>());
  }

  /**
   * Returns the value that starts at a word, or throws the error to reply with.
   *
   * @param end the word after the last argument
   */
  @Nullable Object read(Request request, int first, int end, Decoding decoding) {
    if (count == Count.REST) {
      return readRest(request, first, end, decoding);
    } else if (first >= end) {
      return empty();
    }
    Object value;
    if (buffers != null && request.length(first) > NULL_ELEMENT.length) {
      value = buffers.wrap(decoding.lend(request.retainedBuffer(first)));
    } else {
      byte[] bytes = request.bytes(first);
      if (decoding.typed && isMarker(bytes)) {
        return declared.nullable() && Arrays.equals(bytes, NULL) ? null : empty();
      }
      value =
          buffers == null
              ? fromWord(bytes, decoding)
              : buffers.wrap(decoding.lend(request.retainedBuffer(first)));
    }
    return optional ? Optional.ofNullable(value) : value;
  }

  private @Nullable Object empty() {
    if (!mayBeNull()) {
      throw invalid("it is null, and the server has not marked it @Nullable");
    }
    return absent();
  }

  private @Nullable Object readRest(Request request, int first, int end, Decoding decoding) {
    List<@Nullable Object> rest = new ArrayList<>(end - first);
    for (int i = first; i < end; i++) {
      byte[] bytes = request.bytes(i);
      if (!decoding.typed || !isMarker(bytes)) {
        rest.add(fromWord(bytes, decoding));
      } else if (Arrays.equals(bytes, NULL)) {
        return empty();
      } else if (nullableWords) {
        rest.add(null);
      } else {
        throw invalid("it is null, and the server has not marked it @Nullable");
      }
    }
    return container(rest);
  }

  private Object container(List<@Nullable Object> rest) {
    return raw.isArray() ? Containers.toArray(raw, rest) : Collections.unmodifiableList(rest);
  }

  /** Returns the value of one word that is no marker, or throws the error to reply with. */
  @Nullable Object fromWord(byte[] bytes, Decoding decoding) {
    if (nullableWords && !decoding.typed && isStockNull(bytes)) {
      return null;
    }
    try {
      Object value = word.reader().read(bytes, decoding);
      if (value == null && !nullableWords) {
        throw new IOException("it is null");
      }
      return value;
    } catch (Decoding.Exceeded e) {
      throw new RespException("ERR parameter '%s' %s".formatted(declared.name(), e.getMessage()));
    } catch (IOException | RuntimeException e) {
      throw invalid(Text.reason(e));
    }
  }

  private RespException invalid(String reason) {
    return new RespException(
        "ERR parameter '%s' is not a valid %s: %s"
            .formatted(
                declared.name(),
                Types.name(wordType),
                Text.printable(reason.getBytes(UTF_8), MAX_REASON_BYTES)));
  }

  /** A stock client's null is the empty word, unless that is a value. */
  private boolean isStockNull(byte[] bytes) {
    return bytes.length == 0
        && wordType != String.class
        && wordType != CharSequence.class
        && wordType != byte[].class;
  }

  private static boolean isMarker(byte[] bytes) {
    return Arrays.equals(bytes, NULL) || Arrays.equals(bytes, NULL_ELEMENT);
  }

  /** Returns the earlier words and then those of a last Optional, list or array. */
  Object[] appendWords(@Nullable Object value, List<Object> earlier) {
    List<Object> words = new ArrayList<>(earlier);
    if (value == null) {
      words.add(toWord(null));
    } else {
      for (Object element : Containers.elements(value)) {
        if (element == null && !nullableWords) {
          throw refusal(HOLDS_NULL, null);
        }
        words.add(element == null ? NULL_ELEMENT : unmarked(element));
      }
    }
    return words.toArray();
  }

  /** Returns one word, or throws an {@link IllegalArgumentException} that names the parameter. */
  Object toWord(@Nullable Object value) {
    if (value == null && !declared.nullable()) {
      throw refusal(IS_NULL, null);
    } else if (value == null) {
      return NULL;
    }
    Object content = optional ? ((Optional<?>) value).orElse(null) : value;
    return content == null ? NULL_ELEMENT : unmarked(content);
  }

  private Object unmarked(Object value) {
    Object written = buffers == null ? bytesOf(value) : buffers.unwrap(value);
    if ((written instanceof byte[] bytes && isMarker(bytes))
        || (written instanceof ByteBuf buffer
            && buffer.readableBytes() <= NULL_ELEMENT.length
            && isMarker(ByteBufUtil.getBytes(buffer)))) {
      throw refusal("has the bytes that stand for null", null);
    }
    return written;
  }

  /** Returns the word of a value that is no buffer, and throws as {@link #toWord} does. */
  byte[] bytesOf(Object value) {
    try {
      return word.writer().write(value, true);
    } catch (IOException | IllegalArgumentException e) {
      throw refusal("cannot be sent: " + e.getMessage(), e);
    }
  }

  private IllegalArgumentException refusal(String why, @Nullable Exception cause) {
    return new IllegalArgumentException(
        "Parameter '%s' of %s %s".formatted(declared.name(), declared.method(), why), cause);
  }
}
