package io.reactorrdma.resp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.internal.Numbers;
import io.reactorrdma.internal.Text;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A RESP value. It is immutable, so any thread may use it, and there is nothing to release.
 *
 * <p>Build replies in RESP3's types: a RESP2 peer gets the nearest type that it knows. The {@code
 * as...} methods accept both forms, so code that uses them works with either version. They throw
 * {@link IllegalStateException} for a value that has no such form.
 */
public sealed interface RespValue {
  /** Returns the simple string {@code OK}. */
  static RespValue ok() {
    return SimpleString.OK;
  }

  /** Returns the null value. */
  static RespValue nil() {
    return Null.INSTANCE;
  }

  /** Returns a one-line status, such as {@code PONG}. Line breaks are sent as spaces. */
  static RespValue simple(String text) {
    return new SimpleString(text);
  }

  /**
   * Returns an error, code first, such as {@code "ERR no such order"}. Line breaks are sent as
   * spaces.
   */
  static RespValue error(String message) {
    return new SimpleError(message);
  }

  /** Returns a signed 64-bit integer. */
  static RespValue integer(long value) {
    return new Int(value);
  }

  /**
   * Returns a binary-safe string, or nil for null. The array is not copied: do not change it later.
   */
  static RespValue bulk(byte @Nullable [] bytes) {
    return bytes == null ? nil() : new BulkString(bytes);
  }

  /** Returns a string in UTF-8, or nil for null. */
  static RespValue bulk(@Nullable String text) {
    return text == null ? nil() : new BulkString(text.getBytes(UTF_8));
  }

  /** Returns plain text that a client should show as it is, as Valkey sends {@code INFO}. */
  static RespValue verbatim(String text) {
    return new Verbatim("txt", new BulkString(text.getBytes(UTF_8)));
  }

  /** Returns an array of these elements, none of which may be null; use {@link #nil} for that. */
  static RespValue array(RespValue... elements) {
    return new Array(List.of(elements));
  }

  /** Returns an array with a copy of the list, in which no element may be null. */
  static RespValue array(List<? extends RespValue> elements) {
    return new Array(List.copyOf(elements));
  }

  /** Returns a map with string keys, in the order in which {@code entries} gives them. */
  static RespValue map(Map<String, ? extends RespValue> entries) {
    List<Map.Entry<RespValue, RespValue>> pairs = new ArrayList<>(entries.size());
    entries.forEach((key, value) -> pairs.add(Map.entry(bulk(key), value)));
    return new MapValue(pairs);
  }

  /**
   * Returns an out-of-band message. By convention its first element is a string that names its
   * kind.
   */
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
      return bulk.asBytes();
    }
    return plain instanceof Verbatim text ? text.content().asBytes() : asString().getBytes(UTF_8);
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

  /**
   * One line of text, marked {@code +} on the wire.
   *
   * @param text the text, whose line breaks are sent as spaces
   */
  record SimpleString(String text) implements RespValue {
    private static final SimpleString OK = new SimpleString("OK");

    /** Creates a simple string, whose text must not be null. */
    public SimpleString {
      Objects.requireNonNull(text, "text");
    }
  }

  /**
   * An error on one line, marked {@code -} on the wire.
   *
   * @param message the text, code first, whose line breaks are sent as spaces
   */
  record SimpleError(String message) implements RespValue {
    /** Creates an error, whose message must not be null. */
    public SimpleError {
      Objects.requireNonNull(message, "message");
    }
  }

  /**
   * An error that may span lines, marked {@code !} on the wire. RESP2 sends a simple error.
   *
   * @param message the text, code first
   */
  record BulkError(String message) implements RespValue {
    /** Creates an error, whose message must not be null. */
    public BulkError {
      Objects.requireNonNull(message, "message");
    }
  }

  /**
   * A signed 64-bit integer, marked {@code :} on the wire.
   *
   * @param value the number
   */
  record Int(long value) implements RespValue {}

  /**
   * True or false, marked {@code #} on the wire. RESP2 sends 1 or 0.
   *
   * @param value the truth value
   */
  record Bool(boolean value) implements RespValue {}

  /**
   * A double, marked by a comma on the wire. RESP2 sends a bulk string.
   *
   * @param value the number, which may be infinite or NaN
   */
  record Real(double value) implements RespValue {}

  /**
   * An integer of any size, marked {@code (} on the wire. RESP2 sends a bulk string.
   *
   * @param digits the number in decimal, with an optional sign
   */
  record BigNumber(String digits) implements RespValue {
    /**
     * Creates a big number.
     *
     * @throws NumberFormatException if the text is not an optional sign and then digits
     */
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

  /**
   * The absence of a value, marked {@code _} on the wire. RESP2's null string and null array both
   * decode to it.
   */
  enum Null implements RespValue {
    /** The only null. */
    INSTANCE;

    @Override
    public String toString() {
      return "nil";
    }
  }

  /** A string of any bytes, marked {@code $} on the wire. */
  final class BulkString implements RespValue {
    /** A byte array or a {@link BufferView}. One field keeps a small string as small as can be. */
    private final Object content;

    /** Wraps {@code bytes} without copying them: do not change them later. */
    public BulkString(byte[] bytes) {
      this.content = Objects.requireNonNull(bytes, "bytes");
    }

    private BulkString(BufferView view) {
      this.content = view;
    }

    /**
     * Returns a string of a buffer's readable bytes, which is sent with no copy. It neither retains
     * nor releases the buffer, so keep the buffer live and unchanged for as long as the string is
     * used. To have a server release the buffer after one reply, use {@code Request.reply}.
     */
    public static BulkString viewOf(ByteBuf buffer) {
      return new BulkString(new BufferView(buffer.slice()));
    }

    /**
     * Returns the buffer behind a {@linkplain #viewOf view}, without retaining it, or null if the
     * bytes are in an array. Do not change the buffer or its indexes.
     */
    public @Nullable ByteBuf viewedBuffer() {
      return content instanceof BufferView view ? view.bufferUnlessCopied() : null;
    }

    /**
     * Returns the bytes themselves, not a copy. Do not change them. A {@linkplain #viewOf view}
     * copies its bytes to an array at the first call, and from then on needs no buffer.
     */
    @Override
    public byte[] asBytes() {
      return content instanceof byte[] bytes ? bytes : ((BufferView) content).bytes();
    }

    /** Tells whether the other is a bulk string with the same bytes. */
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof BulkString bulk && Arrays.equals(asBytes(), bulk.asBytes());
    }

    /** Returns a hash of the bytes. */
    @Override
    public int hashCode() {
      return Arrays.hashCode(asBytes());
    }

    /** Returns the bytes in double quotes, with those that are not printable ASCII escaped. */
    @Override
    public String toString() {
      return Text.quote(asBytes());
    }
  }

  /**
   * Text to show as it is, marked {@code =} on the wire. RESP2 sends the content alone.
   *
   * @param format three ASCII characters, such as {@code txt} or {@code mkd}
   * @param content the text
   */
  record Verbatim(String format, BulkString content) implements RespValue {
    /**
     * Creates a verbatim string.
     *
     * @throws IllegalArgumentException if the format is not three ASCII characters
     */
    public Verbatim {
      Objects.requireNonNull(content, "content");
      if (format.length() != 3 || !format.chars().allMatch(c -> c < 0x80)) {
        throw new IllegalArgumentException("A format is three ASCII characters, such as txt");
      }
    }
  }

  /**
   * Values in order, marked {@code *} on the wire.
   *
   * @param elements the values, in a list that cannot be changed
   */
  record Array(List<RespValue> elements) implements RespValue {
    /** Creates an array with a copy of the list. */
    public Array {
      elements = List.copyOf(elements);
    }
  }

  /**
   * Values in no order, marked {@code ~} on the wire. RESP2 sends an array.
   *
   * @param elements the values, which are not checked for duplicates
   */
  record SetValue(List<RespValue> elements) implements RespValue {
    /** Creates a set with a copy of the list. */
    public SetValue {
      elements = List.copyOf(elements);
    }
  }

  /**
   * A message that answers no command, marked {@code >} on the wire. RESP2 sends an array.
   *
   * @param elements the values, of which the first names the kind of message
   */
  record Push(List<RespValue> elements) implements RespValue {
    /** Creates a push with a copy of the list. */
    public Push {
      elements = List.copyOf(elements);
    }
  }

  /**
   * Pairs of values, marked {@code %} on the wire. RESP2 sends an array of keys and values in turn.
   *
   * @param entries the pairs, in the order in which they are sent
   */
  record MapValue(List<Map.Entry<RespValue, RespValue>> entries) implements RespValue {
    /** Creates a map with a copy of the list. */
    public MapValue {
      entries = List.copyOf(entries);
    }
  }

  /**
   * A value with side information, marked {@code |} on the wire. RESP2 sends the value alone.
   *
   * @param attributes the side information
   * @param value the value that it describes
   */
  record Attributed(MapValue attributes, RespValue value) implements RespValue {
    /** Attaches attributes to a value. Neither may be null. */
    public Attributed {
      Objects.requireNonNull(attributes, "attributes");
      Objects.requireNonNull(value, "value");
    }
  }
}
