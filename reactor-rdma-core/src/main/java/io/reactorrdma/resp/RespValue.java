package io.reactorrdma.resp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.resp.internal.Numbers;
import io.reactorrdma.resp.internal.Text;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A RESP value. Immutable, and not reference-counted.
 *
 * <p>Build replies in RESP3's types: a RESP2 peer gets the nearest type that it knows. The {@code
 * as...} methods accept both forms, so code that uses them works with either version. They throw
 * {@link IllegalStateException} for a value that has no such form.
 */
public sealed interface RespValue {
  /** The simple string {@code OK}. */
  static RespValue ok() {
    return SimpleString.OK;
  }

  /** The null value. */
  static RespValue nil() {
    return Null.INSTANCE;
  }

  /** A one-line status, such as {@code PONG}. Line breaks are sent as spaces. */
  static RespValue simple(String text) {
    return new SimpleString(text);
  }

  /** An error, code first, such as {@code "ERR no such order"}. Line breaks are sent as spaces. */
  static RespValue error(String message) {
    return new SimpleError(message);
  }

  /** A signed 64-bit integer. */
  static RespValue integer(long value) {
    return new Int(value);
  }

  /** A binary-safe string, or nil for null. The array is not copied: do not change it later. */
  static RespValue bulk(byte @Nullable [] bytes) {
    return bytes == null ? nil() : new BulkString(bytes);
  }

  /** A string in UTF-8, or nil for null. */
  static RespValue bulk(@Nullable String text) {
    return text == null ? nil() : new BulkString(text.getBytes(UTF_8));
  }

  /** An array. */
  static RespValue array(RespValue... elements) {
    return new Array(List.of(elements));
  }

  /** An array. */
  static RespValue array(List<? extends RespValue> elements) {
    return new Array(List.copyOf(elements));
  }

  /** A map with string keys, in the order in which {@code entries} gives them. */
  static RespValue map(Map<String, ? extends RespValue> entries) {
    List<Map.Entry<RespValue, RespValue>> pairs = new ArrayList<>(entries.size());
    entries.forEach((key, value) -> pairs.add(Map.entry(bulk(key), value)));
    return new MapValue(pairs);
  }

  /** An out-of-band message. By convention its first element is a string that names its kind. */
  static RespValue push(RespValue... elements) {
    return new Push(List.of(elements));
  }

  /** Returns the value without the attributes that came with it, if any did. */
  default RespValue plain() {
    RespValue plain = this;
    while (plain instanceof Attributed attributed) {
      plain = attributed.value();
    }
    return plain;
  }

  /** Tells whether this is the null value. */
  default boolean isNil() {
    return plain() instanceof Null;
  }

  /** Tells whether this is an error, whose message {@link #asString} then gives. */
  default boolean isError() {
    return plain() instanceof SimpleError || plain() instanceof BulkError;
  }

  /** Returns a string, an error's message or a number as text. Bytes are read as UTF-8. */
  default String asString() {
    RespValue plain = plain();
    if (plain instanceof SimpleString simple) {
      return simple.text();
    } else if (plain instanceof SimpleError error) {
      return error.message();
    } else if (plain instanceof BulkError error) {
      return error.message();
    } else if (plain instanceof BigNumber number) {
      return number.digits();
    } else if (plain instanceof Real real) {
      return Numbers.format(real.value());
    } else if (plain instanceof Int || plain instanceof Bool) {
      return Long.toString(asLong());
    } else if (plain instanceof BulkString || plain instanceof Verbatim) {
      return new String(asBytes(), UTF_8);
    }
    throw isNot("a string");
  }

  /** Returns the bytes of whatever {@link #asString} accepts. Do not change them. */
  default byte[] asBytes() {
    RespValue plain = plain();
    if (plain instanceof BulkString bulk) {
      return bulk.bytes;
    }
    return plain instanceof Verbatim text ? text.content().bytes : asString().getBytes(UTF_8);
  }

  /** Returns an integer, a boolean as 1 or 0, or a string that spells an integer. */
  default long asLong() {
    RespValue plain = plain();
    if (plain instanceof Int integer) {
      return integer.value();
    } else if (plain instanceof Bool bool) {
      return bool.value() ? 1 : 0;
    }
    try {
      return Numbers.parseLong(asBytes());
    } catch (NumberFormatException e) {
      throw isNot("an integer");
    }
  }

  /** Returns any number, or a string that spells one. */
  default double asDouble() {
    try {
      return plain() instanceof Real real ? real.value() : Numbers.parseDouble(asString());
    } catch (NumberFormatException e) {
      throw isNot("a number");
    }
  }

  /** Returns the elements of an array, set or push, or a map's keys and values in turn. */
  default List<RespValue> asList() {
    RespValue plain = plain();
    if (plain instanceof Array array) {
      return array.elements();
    } else if (plain instanceof SetValue set) {
      return set.elements();
    } else if (plain instanceof Push push) {
      return push.elements();
    } else if (plain instanceof MapValue map) {
      List<RespValue> flat = new ArrayList<>(2 * map.entries().size());
      for (Map.Entry<RespValue, RespValue> entry : map.entries()) {
        flat.add(entry.getKey());
        flat.add(entry.getValue());
      }
      return List.copyOf(flat);
    }
    throw isNot("a list");
  }

  /** Returns a new map, in order, from a map or from an array of keys and values in turn. */
  default Map<String, RespValue> asMap() {
    List<RespValue> flat = asList();
    if (flat.size() % 2 != 0) {
      throw isNot("a map");
    }
    Map<String, RespValue> map = new LinkedHashMap<>();
    for (int i = 0; i < flat.size(); i += 2) {
      map.put(flat.get(i).asString(), flat.get(i + 1));
    }
    return map;
  }

  private IllegalStateException isNot(String wanted) {
    return new IllegalStateException(
        "This " + plain().getClass().getSimpleName() + " cannot be read as " + wanted);
  }

  /** {@code +}: one line of text. */
  record SimpleString(String text) implements RespValue {
    private static final SimpleString OK = new SimpleString("OK");

    public SimpleString {
      Objects.requireNonNull(text, "text");
    }
  }

  /** {@code -}: an error on one line. */
  record SimpleError(String message) implements RespValue {
    public SimpleError {
      Objects.requireNonNull(message, "message");
    }
  }

  /** {@code !}: an error that may span lines. In RESP2, a simple error. */
  record BulkError(String message) implements RespValue {
    public BulkError {
      Objects.requireNonNull(message, "message");
    }
  }

  /** {@code :}: a signed 64-bit integer. */
  record Int(long value) implements RespValue {}

  /** {@code #}: true or false. In RESP2, 1 or 0. */
  record Bool(boolean value) implements RespValue {}

  /** {@code ,}: a double. In RESP2, a bulk string. */
  record Real(double value) implements RespValue {}

  /** {@code (}: an integer of any size, kept as its digits. In RESP2, a bulk string. */
  record BigNumber(String digits) implements RespValue {
    public BigNumber {
      if (!Numbers.isInteger(digits)) {
        throw new NumberFormatException("A big number is an optional sign and then digits");
      }
    }

    /** Converts the digits, which takes time quadratic in their number. */
    public BigInteger toBigInteger() {
      return new BigInteger(digits);
    }
  }

  /** {@code _}: no value. RESP2's null string and null array both decode to it. */
  enum Null implements RespValue {
    /** The only null. */
    INSTANCE
  }

  /** {@code $}: any bytes. */
  final class BulkString implements RespValue {
    private final byte[] bytes;

    /** Wraps {@code bytes} without copying them: do not change them later. */
    public BulkString(byte[] bytes) {
      this.bytes = Objects.requireNonNull(bytes, "bytes");
    }

    @Override
    public byte[] asBytes() {
      return bytes;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof BulkString bulk && Arrays.equals(bytes, bulk.bytes);
    }

    @Override
    public int hashCode() {
      return Arrays.hashCode(bytes);
    }

    @Override
    public String toString() {
      return Text.quote(bytes);
    }
  }

  /** {@code =}: text to show as it is, with a format such as {@code txt}. In RESP2, its content. */
  record Verbatim(String format, BulkString content) implements RespValue {
    public Verbatim {
      Objects.requireNonNull(content, "content");
      if (format.length() != 3 || !format.chars().allMatch(c -> c < 0x80)) {
        throw new IllegalArgumentException("A format is three ASCII characters, such as txt");
      }
    }
  }

  /** {@code *}: values in order. */
  record Array(List<RespValue> elements) implements RespValue {
    public Array {
      elements = List.copyOf(elements);
    }
  }

  /** {@code ~}: values in no order. In RESP2, an array. */
  record SetValue(List<RespValue> elements) implements RespValue {
    public SetValue {
      elements = List.copyOf(elements);
    }
  }

  /** {@code >}: a message that answers no command. In RESP2, an array. */
  record Push(List<RespValue> elements) implements RespValue {
    public Push {
      elements = List.copyOf(elements);
    }
  }

  /** {@code %}: pairs, in the order sent. In RESP2, an array of keys and values in turn. */
  record MapValue(List<Map.Entry<RespValue, RespValue>> entries) implements RespValue {
    public MapValue {
      entries = List.copyOf(entries);
    }
  }

  /** {@code |}: a value with side information. In RESP2, the value alone. */
  record Attributed(MapValue attributes, RespValue value) implements RespValue {
    public Attributed {
      Objects.requireNonNull(attributes, "attributes");
      Objects.requireNonNull(value, "value");
    }
  }
}
