package io.reactorrdma.resp.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.internal.Numbers;
import io.reactorrdma.internal.SharedNames;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespValue;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The frames by which many calls share a connection and end in any order. The client's are ordinary
 * commands, and the server's are pushes. docs/internals/wire-protocol.md has the rules.
 *
 * <pre>
 * client                                                          server
 *   REACTOR.OPEN version                                    --&gt;
 *                                                           &lt;--   [version, calls, bytes]
 *   REACTOR.CALL id ms credit headers [key value]... word... --&gt;
 *   REACTOR.UPLOAD (as CALL, and elements will follow)      --&gt;
 *   REACTOR.MORE id credit                                  --&gt;
 *   REACTOR.NEXT id element                                 --&gt;
 *   REACTOR.DONE id                                         --&gt;
 *   REACTOR.CANCEL id                                       --&gt;
 *                                                           &lt;--   reactor.more id credit
 *                                                           &lt;--   reactor.cancel id nil
 *                                                           &lt;--   reactor.headers id [key value]...
 *                                                           &lt;--   reactor.next id element
 *                                                           &lt;--   reactor.done id nil
 *                                                           &lt;--   reactor.reply id value [details]
 *                                                           &lt;--   reactor.refused id error
 *                                                           &lt;--   reactor.closing id nil
 * </pre>
 */
public final class CallFrames {
  public static final int VERSION = 1;

  public static final String OPEN = SharedNames.reactor(".open");
  public static final String CALL = SharedNames.reactor(".call");
  public static final String MORE = SharedNames.reactor(".more");
  public static final String CANCEL = SharedNames.reactor(".cancel");
  public static final String UPLOAD = SharedNames.reactor(".upload");
  public static final String UPLOAD_NEXT = SharedNames.reactor(".next");
  public static final String UPLOAD_DONE = SharedNames.reactor(".done");

  /** The names of the client's frames. */
  public static final Set<String> COMMANDS =
      Set.of(OPEN, CALL, MORE, CANCEL, UPLOAD, UPLOAD_NEXT, UPLOAD_DONE);

  /** The words of a {@link #CALL} before its headers. */
  public static final int CALL_PREFIX_WORDS = 5;

  /** What a server takes. It is more than a user may set, which leaves room for a trace. */
  public static final int MAX_HEADERS = 64;

  public static final int MAX_HEADER_BYTES = 24 * 1024;

  private static final int MAX_OWN_HEADERS = 32;
  private static final int MAX_OWN_HEADER_BYTES = 16 * 1024;

  /** The credit of a call that wants one reply and no stream. */
  public static final long SINGLE = -1;

  /** The most elements of one stream that may be asked for and not yet delivered. */
  public static final int STREAM_WINDOW = 256;

  /** A call's whole reply, or the error that ends its stream. */
  public static final RespValue REPLY = RespValue.simple(SharedNames.reactor(".reply"));

  public static final RespValue NEXT = RespValue.simple(SharedNames.reactor(".next"));
  public static final RespValue DONE = RespValue.simple(SharedNames.reactor(".done"));

  public static final RespValue HEADERS = RespValue.simple(SharedNames.reactor(".headers"));
  public static final RespValue UPLOAD_MORE = RespValue.simple(MORE);
  public static final RespValue UPLOAD_CANCEL = RespValue.simple(CANCEL);

  /** Comes before the reply of a call that did not run, which may go to another instance. */
  public static final RespValue REFUSED = RespValue.simple(SharedNames.reactor(".refused"));

  /** The kinds of the server's frames whose id is a call's, the most common first. */
  public static final List<RespValue> ABOUT_A_CALL =
      List.of(REPLY, NEXT, DONE, HEADERS, UPLOAD_MORE, UPLOAD_CANCEL, REFUSED);

  /** The server is stopping, and runs no call with a higher id than this frame's. */
  public static final RespValue CLOSING = RespValue.simple(SharedNames.reactor(".closing"));

  /** The error of a call whose time ran out at the server. */
  public static final RespValue TIMED_OUT =
      RespValue.error("DEADLINE the call's deadline passed, so its handler was cancelled");

  private CallFrames() {}

  /**
   * Returns a copy of some headers, as names and values in turn, in which this one is added or has
   * a new value.
   */
  public static byte[][] withHeader(byte[][] headers, String name, String value) {
    byte[] key = name.getBytes(UTF_8);
    int at = 0;
    while (at < headers.length && !Arrays.equals(headers[at], key)) {
      at += 2;
    }
    byte[][] changed = Arrays.copyOf(headers, Math.max(headers.length, at + 2));
    changed[at] = key;
    changed[at + 1] = value.getBytes(UTF_8);
    return changed;
  }

  /** As {@link #withHeader}, within the limits on a user's own headers. */
  public static byte[][] withOwnHeader(byte[][] headers, String name, String value) {
    byte[][] changed = withHeader(headers, name, value);
    long bytes = bytesOf(changed, 0, changed.length);
    if (changed.length > 2 * MAX_OWN_HEADERS || bytes > MAX_OWN_HEADER_BYTES) {
      throw new IllegalArgumentException(
          "A call or a reply takes at most %d headers, of %d bytes in all, and '%s' would make %d, of %d bytes"
              .formatted(
                  MAX_OWN_HEADERS,
                  MAX_OWN_HEADER_BYTES,
                  Text.printable(name),
                  changed.length / 2,
                  bytes));
    }
    return changed;
  }

  public static long bytesOf(byte[][] words, int from, int to) {
    long bytes = 0;
    for (int i = from; i < to; i++) {
      bytes += words[i].length;
    }
    return bytes;
  }

  /** Reads the headers in a range of words. The map cannot be changed. */
  public static Map<String, String> headers(byte[][] words, int from, int to) {
    Map<String, String> headers = new LinkedHashMap<>();
    for (int i = from; i < to; i += 2) {
      headers.put(new String(words[i], UTF_8), new String(words[i + 1], UTF_8));
    }
    return Collections.unmodifiableMap(headers);
  }

  /**
   * Returns the name of the command that the next word is an argument of: the one inside a call's
   * frame, or else the first word.
   */
  static byte[] commandOf(byte[][] words, int wordsRead) {
    if (wordsRead > CALL_PREFIX_WORDS
        && (Text.equalsIgnoreCase(words[0], CALL) || Text.equalsIgnoreCase(words[0], UPLOAD))) {
      try {
        long count = Numbers.parseLong(words[CALL_PREFIX_WORDS - 1]);
        if (count >= 0 && count <= MAX_HEADERS && CALL_PREFIX_WORDS + 2 * count < wordsRead) {
          return words[CALL_PREFIX_WORDS + 2 * (int) count];
        }
      } catch (NumberFormatException malformed) {
        // The frame's handler reports it.
      }
    }
    return words[0];
  }

  /** Returns one of the server's frames. */
  public static RespValue frame(RespValue kind, long id, RespValue value) {
    return RespValue.push(kind, RespValue.integer(id), value);
  }
}
