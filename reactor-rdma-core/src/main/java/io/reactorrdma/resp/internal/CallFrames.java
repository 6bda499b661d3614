package io.reactorrdma.resp.internal;

import io.reactorrdma.internal.SharedNames;
import io.reactorrdma.resp.RespValue;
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
 *   REACTOR.MORE id credit                                  --&gt;
 *   REACTOR.CANCEL id                                       --&gt;
 *                                                           &lt;--   reactor.next id element
 *                                                           &lt;--   reactor.done id nil
 *                                                           &lt;--   reactor.reply id value
 *                                                           &lt;--   reactor.closing id nil
 * </pre>
 */
public final class CallFrames {
  public static final int VERSION = 1;

  public static final String OPEN = SharedNames.reactor(".open");
  public static final String CALL = SharedNames.reactor(".call");
  public static final String MORE = SharedNames.reactor(".more");
  public static final String CANCEL = SharedNames.reactor(".cancel");

  /** The names of the client's frames. */
  public static final Set<String> COMMANDS = Set.of(OPEN, CALL, MORE, CANCEL);

  /** The words of a {@link #CALL} before its headers. */
  public static final int CALL_PREFIX_WORDS = 5;

  public static final int MAX_HEADERS = 64;

  /** The credit of a call that wants one reply and no stream. */
  public static final long SINGLE = -1;

  /** The most elements of one stream that may be asked for and not yet delivered. */
  public static final int STREAM_WINDOW = 256;

  /** A call's whole reply, or the error that ends its stream. */
  public static final RespValue REPLY = RespValue.simple(SharedNames.reactor(".reply"));

  public static final RespValue NEXT = RespValue.simple(SharedNames.reactor(".next"));
  public static final RespValue DONE = RespValue.simple(SharedNames.reactor(".done"));

  /** The server is stopping, and runs no call with a higher id than this frame's. */
  public static final RespValue CLOSING = RespValue.simple(SharedNames.reactor(".closing"));

  /** The error of a call whose time ran out at the server. */
  public static final RespValue TIMED_OUT =
      RespValue.error("DEADLINE the call's deadline passed, so its handler was cancelled");

  private CallFrames() {}

  /** Returns a copy of a caller's own headers, which must leave room for those of a trace. */
  public static Map<String, String> own(Map<String, String> headers) {
    if (headers.size() > MAX_HEADERS / 2) {
      throw new IllegalArgumentException(
          "A call takes at most " + MAX_HEADERS / 2 + " headers, not " + headers.size());
    }
    return Map.copyOf(headers);
  }

  /** Returns one of the server's frames. */
  public static RespValue frame(RespValue kind, long id, RespValue value) {
    return RespValue.push(kind, RespValue.integer(id), value);
  }
}
