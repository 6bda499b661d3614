package io.reactorrdma.client.resp.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.reactorrdma.internal.Numbers;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespValue;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What the client must know about Valkey's commands in order to choose a connection for each. */
public final class Commands {
  /** What {@link #blockingNs} gives for a command that may wait without end. */
  public static final long FOREVER = Long.MAX_VALUE;

  /** Ten years. A longer wait counts as endless, so that no deadline overflows. */
  private static final double LONGEST_NS = 3650 * 86_400e9;

  private static final double SECOND_NS = 1e9;
  private static final double MILLISECOND_NS = 1e6;

  private Commands() {}

  /** Converts a command's name and arguments to bytes. A large buffer's word is left empty. */
  public static byte[][] words(String command, Object... arguments) {
    byte[][] words = new byte[arguments.length + 1][];
    words[0] = command.getBytes(UTF_8);
    for (int i = 1; i < words.length; i++) {
      Object argument = arguments[i - 1];
      byte[] word = bytesOf(argument);
      if (word != null) {
        words[i] = word;
      } else if (argument instanceof ByteBuf buffer) {
        words[i] = CallBuffers.isLarge(buffer) ? new byte[0] : ByteBufUtil.getBytes(buffer);
      } else {
        throw unsendable("Argument " + i + " of " + Text.printable(command), argument);
      }
    }
    return words;
  }

  /** Returns the word for an array, a text or a number, and null for anything else. */
  static byte @Nullable [] bytesOf(@Nullable Object value) {
    if (value instanceof byte[] bytes) {
      return bytes;
    } else if (value instanceof CharSequence || value instanceof Number) {
      return value.toString().getBytes(UTF_8);
    }
    return value instanceof RespValue.BulkString bulk ? bulk.asBytes() : null;
  }

  static IllegalArgumentException unsendable(String what, @Nullable Object value) {
    return new IllegalArgumentException(
        what
            + " is "
            + (value == null ? "null" : "a " + value.getClass().getName())
            + "; give a String, a byte[], a ByteBuf or a number");
  }

  /** Returns a command's name in the form that the other methods take. */
  public static String name(String command) {
    return command.toUpperCase(Locale.ROOT);
  }

  /**
   * As {@link #name}, and refuses a command that would change the connection that callers share.
   */
  public static String nameIfShareable(String command, byte[][] words) {
    String name = name(command);
    boolean startsTransaction = name.equals("MULTI") || name.equals("WATCH");
    String advice = startsTransaction ? "use transaction" : adviceAgainst(name, words);
    if (advice != null) {
      throw new IllegalArgumentException(
          command + " would change the shared connection; " + advice);
    }
    return name;
  }

  /**
   * Says what to do instead, if no connection of the client can take the command. Such commands
   * break the rule of one reply to a command, or would be forgotten on reconnecting.
   */
  public static @Nullable String adviceAgainst(String name, byte[][] words) {
    String separate = "use a connection of your own for it";
    return switch (name) {
      case "SUBSCRIBE", "PSUBSCRIBE", "UNSUBSCRIBE", "PUNSUBSCRIBE" ->
          "use subscribe or psubscribe";
      case "SELECT" -> "set database on the builder";
      case "AUTH", "HELLO", "RESET" -> "set password and version on the builder";
      case "SSUBSCRIBE", "SUNSUBSCRIBE", "MONITOR", "SYNC", "PSYNC", "REPLCONF" -> separate;
      case "CLIENT" -> is(words, 1, "REPLY") ? separate : null;
      default -> null;
    };
  }

  /** Tells whether a command changes its connection in a way that nothing later undoes. */
  public static boolean changesConnection(String name, byte[][] words) {
    return switch (name) {
      case "READONLY", "READWRITE", "ASKING", "QUIT" -> true;
      case "SCRIPT" -> is(words, 1, "DEBUG");
      case "CLIENT" -> !is(words, 1, "ID") && !is(words, 1, "INFO") && !is(words, 1, "LIST");
      default -> false;
    };
  }

  /**
   * Tells whether a command waits for data, and so needs a connection of its own. {@code WAIT} and
   * {@code WAITAOF} block too, but they ask about the earlier writes of their own connection, so on
   * any other they would give a wrong answer.
   */
  public static boolean waitsForData(String name, byte[][] words) {
    return switch (name) {
      case "BLPOP", "BRPOP", "BLMOVE", "BRPOPLPUSH", "BZPOPMIN", "BZPOPMAX", "BLMPOP", "BZMPOP" ->
          true;
      case "XREAD", "XREADGROUP" -> blockOption(words) > 0;
      default -> false;
    };
  }

  /** Returns how long a command asks the server to wait: 0 for most, and at most FOREVER. */
  public static long blockingNs(String name, byte[][] words) {
    return switch (name) {
      case "BLMPOP", "BZMPOP" -> duration(words, 1, SECOND_NS);
      case "XREAD", "XREADGROUP" -> duration(words, blockOption(words), MILLISECOND_NS);
      case "WAIT", "WAITAOF" -> duration(words, words.length - 1, MILLISECOND_NS);
      default -> waitsForData(name, words) ? duration(words, words.length - 1, SECOND_NS) : 0;
    };
  }

  /** Returns the index of BLOCK's value, or 0. A group, a consumer or a key may be named BLOCK. */
  private static int blockOption(byte[][] words) {
    int found = 0;
    for (int i = 1; i < words.length && !is(words, i, "STREAMS"); i++) {
      if (is(words, i, "GROUP")) {
        i += 2;
      } else if (is(words, i, "BLOCK")) {
        found = ++i;
      }
    }
    return found;
  }

  /** The server refuses a missing, malformed or negative timeout at once, so that is no wait. */
  private static long duration(byte[][] words, int index, double unitNs) {
    String text = index > 0 && index < words.length ? new String(words[index], ISO_8859_1) : "";
    if (!Numbers.isDecimal(text)) {
      return 0;
    }
    double ns = Double.parseDouble(text) * unitNs;
    return ns == 0 || ns > LONGEST_NS ? FOREVER : (long) Math.max(0, ns);
  }

  private static boolean is(byte[][] words, int index, String keyword) {
    return index < words.length && Text.equalsIgnoreCase(words[index], keyword);
  }
}
