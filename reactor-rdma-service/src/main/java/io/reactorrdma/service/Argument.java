package io.reactorrdma.service;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.service.internal.form.Containers;
import io.reactorrdma.service.internal.form.Decoding;
import io.reactorrdma.service.internal.form.Forms;
import io.reactorrdma.service.internal.form.Shape;
import io.reactorrdma.service.internal.form.Types;
import io.reactorrdma.service.internal.form.Use;
import io.reactorrdma.service.internal.form.Word;
import java.io.IOException;
import java.lang.reflect.AnnotatedArrayType;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.AnnotatedParameterizedType;
import java.lang.reflect.AnnotatedType;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The words of one parameter, in both directions. Immutable. */
final class Argument {
  /** How many words a parameter takes. */
  enum Count {
    ONE,
    OPTIONAL,
    REST
  }

  // A command has no null, so a typed caller sends one of these. No text starts with their first
  // byte. From a stock client they are ordinary bytes.
  private static final byte[] NULL = "\377reactor-rdma:null".getBytes(ISO_8859_1);
  private static final byte[] NULL_ELEMENT = "\377reactor-rdma:null-element".getBytes(ISO_8859_1);

  private static final String IS_NULL = "is null. If it may be, mark it with JSpecify's @Nullable";
  private static final String HOLDS_NULL =
      "holds a null. If it may, mark its elements with JSpecify's @Nullable";
  private static final int MAX_REASON_BYTES = 256;

  /** The place among all of the method's parameters. */
  final int index;

  final Count count;

  private final Parameter declared;
  private final Type type;
  private final Class<?> raw;
  private final boolean nullable;

  // Each word is the value itself, or an element of it.
  private final Type wordType;
  private final Word word;
  private final boolean nullableWords;
  private final byte[] nullWord;

  /** Takes the method as it is declared, and then as it is implemented. */
  Argument(List<Method> methods, int index, Type type, boolean isLast, Forms forms, Use use) {
    List<Parameter> declarations =
        methods.stream().map(each -> each.getParameters()[index]).toList();
    this.index = index;
    this.type = type;
    declared = declarations.get(0);
    raw = Types.raw(type);
    try {
      count = countOf(type, isLast, forms);
      wordType = count == Count.ONE ? type : Types.elements(type).get(0);
      if (count == Count.OPTIONAL) {
        Containers.requireCanHold(raw, Types.raw(wordType), use);
      }
      word = forms.word(wordType, use);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "Parameter '%s' cannot travel. %s".formatted(declared.getName(), e.getMessage()), e);
    }
    boolean marksElements =
        declarations.stream().anyMatch(each -> isNullable(elementOf(each.getAnnotatedType())));
    // "@Nullable byte[]" marks the bytes, though its author means the array.
    nullable =
        !isPrimitive(type)
            && ((marksElements && raw.isArray())
                || declarations.stream()
                    .anyMatch(each -> isNullable(each) || isNullable(each.getAnnotatedType())));
    nullableWords = count == Count.REST ? marksElements && !isPrimitive(wordType) : nullable;
    nullWord = count == Count.REST ? NULL_ELEMENT : NULL;
  }

  private static Count countOf(Type type, boolean isLast, Forms forms) {
    Class<?> raw = Types.raw(type);
    if (raw == Optional.class && !isLast) {
      throw new IllegalArgumentException(
          "An Optional must be the last parameter that takes an argument. Elsewhere, use @Nullable");
    } else if (raw == Optional.class) {
      return Count.OPTIONAL;
    }
    boolean many = isLast && (raw == List.class || (raw.isArray() && raw != byte[].class));
    return many && forms.takesWords(type) ? Count.REST : Count.ONE;
  }

  private static boolean isPrimitive(Type type) {
    return type instanceof Class<?> plain && plain.isPrimitive();
  }

  private static AnnotatedType elementOf(AnnotatedType list) {
    if (list instanceof AnnotatedArrayType array) {
      return array.getAnnotatedGenericComponentType();
    }
    return list instanceof AnnotatedParameterizedType generic
            && Types.raw(list.getType()) == List.class
        ? generic.getAnnotatedActualTypeArguments()[0]
        : list;
  }

  /** Several libraries have an annotation of this name. */
  private static boolean isNullable(AnnotatedElement element) {
    return Stream.of(element.getAnnotations())
        .anyMatch(each -> each.annotationType().getSimpleName().equals("Nullable"));
  }

  Signature.Parameter signature() {
    Shape shape = word.form().shape();
    return new Signature.Parameter(
        declared.isNamePresent() ? declared.getName() : "",
        count != Count.ONE,
        count == Count.REST ? Shape.listOf(shape) : shape);
  }

  String docs() {
    String name = declared.getName();
    return count == Count.ONE ? name : "[" + name + (count == Count.REST ? "...]" : "]");
  }

  @Override
  public String toString() {
    return Types.name(type) + " " + declared.getName();
  }

  /** Returns the value that starts at a word, or throws the error to reply with. */
  @Nullable Object read(Request request, int first, Decoding decoding) {
    boolean present = first < request.size();
    if (count == Count.ONE) {
      return fromWord(request.bytes(first), decoding);
    } else if (present && nullable && decoding.typed && Arrays.equals(request.bytes(first), NULL)) {
      return null;
    } else if (count == Count.OPTIONAL) {
      return Optional.ofNullable(present ? fromWord(request.bytes(first), decoding) : null);
    }
    List<@Nullable Object> rest = new ArrayList<>(request.size() - first);
    for (int i = first; i < request.size(); i++) {
      rest.add(fromWord(request.bytes(i), decoding));
    }
    return raw.isArray() ? Containers.toArray(raw, rest) : Collections.unmodifiableList(rest);
  }

  private @Nullable Object fromWord(byte[] bytes, Decoding decoding) {
    if (nullableWords && (decoding.typed ? Arrays.equals(bytes, nullWord) : isStockNull(bytes))) {
      return null;
    }
    try {
      if (decoding.typed && isMarker(bytes)) {
        throw new IOException("it is null, and the server has not marked it @Nullable");
      }
      Object value = word.reader().read(bytes, decoding);
      if (value == null && !nullableWords) {
        throw new IOException("it is null");
      }
      return value;
    } catch (Decoding.Exceeded e) {
      throw new RespException(
          "ERR parameter '%s' %s".formatted(declared.getName(), e.getMessage()));
    } catch (IOException | RuntimeException e) {
      String reason =
          Text.printable(String.valueOf(e.getMessage()).getBytes(UTF_8), MAX_REASON_BYTES);
      throw new RespException(
          "ERR parameter '%s' is not a valid %s: %s"
              .formatted(declared.getName(), Types.name(wordType), reason));
    }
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
    if (value != null) {
      Containers.elements(value).forEach(element -> words.add(toWord(element)));
    } else if (nullable) {
      words.add(NULL);
    } else {
      throw refusal(IS_NULL, null);
    }
    return words.toArray();
  }

  /** Returns one word, or throws an {@link IllegalArgumentException} that names the parameter. */
  byte[] toWord(@Nullable Object value) {
    if (value == null && nullableWords) {
      return nullWord;
    } else if (value == null) {
      throw refusal(count == Count.ONE ? IS_NULL : HOLDS_NULL, null);
    }
    byte[] bytes;
    try {
      bytes = word.writer().write(value, true);
    } catch (IOException | IllegalArgumentException e) {
      throw refusal("cannot be sent: " + e.getMessage(), e);
    }
    if (isMarker(bytes)) {
      throw refusal("has the bytes that stand for null", null);
    }
    return bytes;
  }

  private IllegalArgumentException refusal(String why, @Nullable Exception cause) {
    return new IllegalArgumentException(
        "Parameter '%s' of %s %s"
            .formatted(declared.getName(), declared.getDeclaringExecutable().getName(), why),
        cause);
  }
}
