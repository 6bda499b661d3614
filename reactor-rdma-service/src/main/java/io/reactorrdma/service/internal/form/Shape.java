package io.reactorrdma.service.internal.form;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a peer must know of a type in order to tell whether its own agrees. It is flat, so that
 * reading a peer's takes no recursion. Immutable.
 *
 * @param kinds the kind of each part, by its path. The whole has the empty path, and each step of
 *     any other starts with a tab. A step is a property, a subtype, {@link #ELEMENT} or {@link
 *     #KEY}
 */
public record Shape(Map<String, String> kinds) {
  public static final char STEP = '\t';
  public static final String ELEMENT = "[]";
  public static final String KEY = "[key]";

  // Every other kind is the simple name of a class.
  public static final String LIST = "list";
  public static final String SET = "set";
  public static final String MAP = "map";
  public static final String IN_JSON = " in JSON";

  /** Agrees with every other. */
  public static final String ANY_KIND = "anything";

  /** The kind of an enum's constants, which only {@link #unreadableBy} looks at. */
  public static final String CONSTANT = "constant";

  static final Shape ANY = of(ANY_KIND);

  /** Its receiver takes any value, and drops it. */
  static final Shape NOTHING = of("void");

  /** These share their text, and the receiver refuses a value that is out of its range. */
  private static final List<String> INTEGERS = List.of("Short", "Integer", "Long", "BigInteger");

  public static Shape of(String kind) {
    return new Shape(Map.of("", kind));
  }

  static Shape of(Class<?> type) {
    Map<String, String> kinds = new LinkedHashMap<>(Map.of("", type.getSimpleName()));
    addConstants(type, "", kinds);
    return new Shape(kinds);
  }

  /** Adds the constants of a class, if it is an enum, below its path. */
  public static void addConstants(Class<?> type, String path, Map<String, String> kinds) {
    for (Object constant : type.isEnum() ? type.getEnumConstants() : new Object[0]) {
      kinds.put(path + STEP + "(" + ((Enum<?>) constant).name() + ")", CONSTANT);
    }
  }

  /** Writes a line for each part that a peer compares. */
  public void appendTo(StringBuilder text) {
    kinds.forEach(
        (path, kind) -> {
          if (!kind.equals(CONSTANT)) {
            text.append(path).append('=').append(kind).append('\n');
          }
        });
  }

  /** Returns the shape of a list, a stream or a command's last words. */
  public static Shape listOf(Shape element) {
    return of(LIST).with(ELEMENT, element);
  }

  Shape with(String step, Shape part) {
    Map<String, String> all = new LinkedHashMap<>(kinds);
    part.kinds.forEach((path, kind) -> all.put(STEP + step + path, kind));
    return new Shape(all);
  }

  /**
   * Says how the server's shape, which is this one, differs from the caller's, or returns null if
   * no value can be misread. A record may have more properties at one end, but not at both: then
   * one has been renamed, and its value would be lost.
   *
   * @param subject what has the shape, such as "the result"
   */
  public @Nullable String differenceFrom(Shape caller, boolean callerSends, String subject) {
    Map<String, String> serverOnly = new HashMap<>();
    for (Map.Entry<String, String> part : kinds.entrySet()) {
      String own = part.getValue();
      String other = caller.kinds.get(part.getKey());
      if (own.equals(CONSTANT)) {
        continue;
      }
      if (other == null) {
        serverOnly.putIfAbsent(parentOf(part.getKey()), part.getKey());
      } else if (!(callerSends ? fits(other, own) : fits(own, other))) {
        return "%s is %s at the caller, and %s at the server"
            .formatted(partOf(subject, part.getKey()), other, own);
      }
    }
    for (String path : caller.kinds.keySet()) {
      String instead = kinds.containsKey(path) ? null : serverOnly.get(parentOf(path));
      if (instead != null) {
        return "%s has %s only at the caller, and %s only at the server"
            .formatted(subject, show(path), show(instead));
      }
    }
    return null;
  }

  /**
   * Names a value of this shape that a receiver, whose shape agrees, would still refuse: a wider
   * integer, or a constant or a subtype that it lacks. Returns null if there is none.
   */
  public @Nullable String unreadableBy(Shape receiver, String subject) {
    for (Map.Entry<String, String> part : kinds.entrySet()) {
      String path = part.getKey();
      String received = receiver.kinds.get(path);
      String parent = parentOf(path);
      if (received == null
          && path.startsWith("(", parent.length() + 1)
          && kinds.getOrDefault(parent, "").equals(receiver.kinds.get(parent))) {
        return "%s may be %s, which its receiver lacks"
            .formatted(
                partOf(subject, parent), path.substring(parent.length() + 2, path.length() - 1));
      } else if (received != null
          && INTEGERS.contains(received)
          && INTEGERS.indexOf(part.getValue()) > INTEGERS.indexOf(received)) {
        return "%s is sent as %s, and may not fit its receiver's %s"
            .formatted(partOf(subject, path), part.getValue(), received);
      }
    }
    return null;
  }

  private static String partOf(String subject, String path) {
    return path.isEmpty() ? subject : subject + " at " + show(path);
  }

  private static boolean fits(String sent, String received) {
    return sent.equals(received)
        || sent.equals(ANY_KIND)
        || received.equals(ANY_KIND)
        || of(received).equals(NOTHING)
        || (INTEGERS.contains(sent) && INTEGERS.contains(received))
        || (sent.equals(SET) && received.equals(LIST))
        || (sent.equals(SET + IN_JSON) && received.equals(LIST + IN_JSON));
  }

  private static String parentOf(String path) {
    return path.substring(0, Math.max(0, path.lastIndexOf(STEP)));
  }

  /** Returns a path for an error message, such as {@code 'items[].id'}. */
  public static String show(String path) {
    return "'" + path.strip().replace(STEP, '.').replace(".[", "[") + "'";
  }
}
