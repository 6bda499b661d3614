package io.reactorrdma.service.internal.json;

import static java.lang.Math.max;

import io.reactorrdma.service.internal.form.Decoding;

/**
 * The most heap, in bytes, that each kind of JSON token can take when it is read as one declared
 * type. With these a document's cost is known before any of it is built. Immutable.
 *
 * @param entry for a name that is kept, as a map keeps it; 0 if none is
 * @param element for a place in an array
 * @param string for a string, apart from its characters
 * @param level for each object around a token, if Jackson buffers objects to find their subtype
 */
record Prices(int object, int entry, int array, int element, int string, int number, int level) {
  static final Prices FREE = new Prices(0, 0, 0, 0, 0, 0, 0);

  /** A hash map or set starts with a table of 16, and has a node for each entry. */
  static final Prices MAP = new Prices(144, 56, 0, 0, 48, 0, 0);

  static final Prices HASHED = new Prices(0, 0, 160, 56, 0, 0, 0);

  /** An array is copied as it grows. */
  static final Prices LIST = new Prices(0, 0, 80, 12, 0, 0, 0);

  static final Prices PRIMITIVES = new Prices(0, 0, 16, 20, 0, 0, 0);
  static final Prices OPTIONAL = new Prices(0, 0, 0, 28, 0, 0, 0);
  static final Prices SUBTYPES = new Prices(0, 0, 0, 0, 48, 24, 6);
  static final Prices UNTYPED = MAP.and(LIST).and(scalar(48));

  private static final int MAX_DEPTH = 500;

  /** A character takes two bytes, and the parser holds one string in three more while it reads. */
  private static final int CHARACTER = 2;

  private static final int PARSED_CHARACTER = 3;

  static Prices bean(int bytes) {
    return new Prices(bytes, 0, 0, 0, 0, 0, 0);
  }

  /** Returns the prices of a value that Jackson makes from a string or from a number. */
  static Prices scalar(int bytes) {
    return new Prices(0, 0, 0, 0, bytes, bytes, 0);
  }

  Prices and(Prices other) {
    return new Prices(
        max(object, other.object),
        max(entry, other.entry),
        max(array, other.array),
        max(element, other.element),
        max(string, other.string),
        max(number, other.number),
        max(level, other.level));
  }

  /** Reserves a document's cost. While the heap has room, a bound from its length saves a pass. */
  void reserve(byte[] json, Decoding decoding) {
    // No value has fewer than two bytes, with its comma or its closing bracket.
    long dearest = (long) max(max(object, array), max(string + entry, number)) + element;
    long perByte =
        dearest / 2
            + CHARACTER
            + PARSED_CHARACTER
            + (long) level * Math.min(json.length, MAX_DEPTH);
    long bound = json.length * perByte;
    decoding.reserve(decoding.canSpare(bound) ? bound : count(json));
  }

  /** It need not be valid: Jackson stops at the first error, and has then built no more. */
  private long count(byte[] json) {
    long total = 0;
    long lastString = 0;
    long longestString = 0;
    int depth = 0;
    // One bit for each open bracket, set for an object. Past 64 deep, all count as arrays.
    long inObject = 0;
    boolean inNumber = false;
    for (int i = 0; i < json.length; i++) {
      boolean continues = inNumber;
      inNumber = false;
      long value;
      long place = (inObject & 1) == 0 ? element : 0;
      switch (json[i]) {
        case '"' -> {
          int start = i;
          for (i++; i < json.length && json[i] != '"'; i++) {
            i += json[i] == '\\' ? 1 : 0;
          }
          longestString = max(longestString, i - start);
          lastString = string + (long) CHARACTER * (i - start);
          value = lastString;
        }
        case '{', '[' -> {
          value = json[i] == '{' ? object : array;
          inObject = inObject << 1 | (json[i] == '{' ? 1 : 0);
          depth++;
        }
        case '}', ']' -> {
          inObject >>>= 1;
          depth = max(0, depth - 1);
          continue;
        }
        case ':' -> {
          total += entry == 0 ? -lastString : entry;
          lastString = 0;
          continue;
        }
        case ',', ' ', '\t', '\r', '\n' -> {
          continue;
        }
        default -> {
          inNumber = true;
          if (continues) {
            total++;
            continue;
          }
          value = number;
        }
      }
      total += value + place + (long) level * Math.min(depth, MAX_DEPTH);
    }
    return total + PARSED_CHARACTER * longestString;
  }
}
