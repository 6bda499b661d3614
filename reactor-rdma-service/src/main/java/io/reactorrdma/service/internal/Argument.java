package io.reactorrdma.service.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.leangen.geantyref.GenericTypeReflector;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.resp.Request;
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
import java.lang.reflect.Array;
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

  private static final int MAX_REASON_BYTES = 256;

  final String name;
  final Type type;
  final Count count;

  private final Parameter declared;
  private final Type wordType;
  private final Word form;
  private final boolean nullable;
  private final boolean nullableElements;

  /** Takes the parameter as its method declares it, and then as others implement it. */
  Argument(List<Parameter> declarations, Type type, boolean isLast, Forms forms, Use use) {
    this.declared = declarations.get(0);
    this.name = declared.getName();
    this.type = type;
    try {
      count = countOf(type, isLast, forms);
      wordType = count == Count.ONE ? type : Types.elements(type).get(0);
      if (count == Count.OPTIONAL) {
        Forms.requireFlat(Types.raw(wordType), use);
      }
      form = forms.word(wordType, use);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "Parameter '%s' cannot travel. %s".formatted(name, e.getMessage()), e);
    }
    boolean marksElements =
        declarations.stream().anyMatch(each -> isNullable(elementOf(each.getAnnotatedType())));
    // "@Nullable byte[]" marks the bytes, though its author means the array.
    nullable =
        !isPrimitive(type)
            && ((marksElements && Types.raw(type).isArray())
                || declarations.stream()
                    .anyMatch(each -> isNullable(each) || isNullable(each.getAnnotatedType())));
    nullableElements = count == Count.REST && !isPrimitive(wordType) && marksElements;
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
    return new Signature.Parameter(
        declared.isNamePresent() ? name : "",
        count != Count.ONE,
        count == Count.REST ? Shape.listOf(form.shape()) : form.shape());
  }

  /** Returns how much of the heap's budget the value needs, given its first word. */
  long heapBytes(Request request, int first) {
    return count == Count.REST || first >= request.size()
        ? 0
        : form.heapBytes(request.bytes(first));
  }

  /** Returns the value that starts at a word, or throws the error to reply with. */
  @Nullable Object read(Request request, int first, boolean typed) {
    if (first >= request.size()) {
      return count == Count.OPTIONAL ? Optional.empty() : readRest(request, first, typed);
    }
    byte[] word = request.bytes(first);
    if (nullable && typed && Arrays.equals(word, NULL)) {
      return null;
    }
    return switch (count) {
      case ONE -> readWord(word, nullable, typed);
      case OPTIONAL -> Optional.ofNullable(readWord(word, nullable, typed));
      case REST -> readRest(request, first, typed);
    };
  }

  private Object readRest(Request request, int first, boolean typed) {
    List<@Nullable Object> rest = new ArrayList<>(request.size() - first);
    for (int i = first; i < request.size(); i++) {
      byte[] word = request.bytes(i);
      boolean isNull = nullableElements && typed && Arrays.equals(word, NULL_ELEMENT);
      rest.add(isNull ? null : readWord(word, nullableElements, typed));
    }
    Class<?> component = GenericTypeReflector.erase(type).getComponentType();
    if (component == null) {
      return Collections.unmodifiableList(rest);
    }
    Object array = Array.newInstance(component, rest.size());
    for (int i = 0; i < rest.size(); i++) {
      Array.set(array, i, rest.get(i));
    }
    return array;
  }

  private @Nullable Object readWord(byte[] word, boolean mayBeNull, boolean typed) {
    try {
      if (typed && isMarker(word)) {
        throw new IOException("it is null, and the server has not marked it @Nullable");
      }
      Object value =
          mayBeNull && !typed && word.length == 0 && !form.mayBeEmpty()
              ? null
              : form.fromWord(word, typed);
      if (value == null && !mayBeNull) {
        throw new IOException("it is null");
      }
      return value;
    } catch (IOException | RuntimeException e) {
      String reason =
          Text.printable(String.valueOf(e.getMessage()).getBytes(UTF_8), MAX_REASON_BYTES);
      throw new RespException(
          "ERR parameter '%s' is not a valid %s: %s".formatted(name, Types.name(wordType), reason));
    }
  }

  private static boolean isMarker(byte[] word) {
    return Arrays.equals(word, NULL) || Arrays.equals(word, NULL_ELEMENT);
  }

  /** Adds a value's words, or throws an {@link IllegalArgumentException} that names it. */
  void write(@Nullable Object value, List<Object> words) {
    if (value == null) {
      if (!nullable) {
        throw refusal("is null. If it may be, mark it with JSpecify's @Nullable");
      }
      words.add(NULL);
    } else if (count == Count.ONE) {
      words.add(word(value));
    } else if (value instanceof Optional<?> optional) {
      optional.ifPresent(present -> words.add(word(present)));
    } else if (value instanceof List<?> list) {
      list.forEach(element -> words.add(elementWord(element)));
    } else {
      for (int i = 0; i < Array.getLength(value); i++) {
        words.add(elementWord(Array.get(value, i)));
      }
    }
  }

  private byte[] elementWord(@Nullable Object element) {
    if (element == null && !nullableElements) {
      throw refusal("holds a null. If it may, mark its elements with JSpecify's @Nullable");
    }
    return element == null ? NULL_ELEMENT : word(element);
  }

  private byte[] word(Object value) {
    byte[] word;
    try {
      word = form.toWord(value, true);
    } catch (IllegalArgumentException e) {
      IllegalArgumentException refusal = refusal("cannot be sent: " + e.getMessage());
      refusal.initCause(e);
      throw refusal;
    }
    if (isMarker(word)) {
      throw refusal("has the bytes that stand for null");
    }
    return word;
  }

  private IllegalArgumentException refusal(String why) {
    return new IllegalArgumentException(
        "Parameter '%s' of %s %s"
            .formatted(name, declared.getDeclaringExecutable().getName(), why));
  }
}
