package io.reactorrdma.server.cache.internal.commands;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.internal.Glob;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The options of SCAN or HSCAN. */
record ScanOptions(long count, @Nullable Glob pattern, @Nullable String type, boolean values) {
  private static final Set<String> TYPES =
      Set.of("string", "list", "set", "zset", "hash", "stream");

  static long cursor(Request request, int word) {
    try {
      return Long.parseUnsignedLong(request.printable(word));
    } catch (NumberFormatException e) {
      throw new RespException("ERR invalid cursor");
    }
  }

  static ScanOptions parse(Request request, boolean ofHash) {
    long count = 10;
    Glob pattern = null;
    String type = null;
    boolean values = true;
    for (int i = ofHash ? 3 : 2; i < request.size(); i++) {
      boolean more = i + 1 < request.size();
      if (more && request.is(i, "COUNT") && request.integer(i + 1) > 0) {
        count = request.integer(++i);
      } else if (more && request.is(i, "MATCH")) {
        pattern = new Glob(request.bytes(++i));
      } else if (more && !ofHash && request.is(i, "TYPE")) {
        type = request.printable(++i).toLowerCase(Locale.ROOT);
        if (!TYPES.contains(type)) {
          throw new RespException("ERR unknown type name '" + request.printable(i) + "'");
        }
      } else if (!request.is(i, "NOVALUES")) {
        throw RespException.syntaxError();
      } else if (ofHash) {
        values = false;
      } else {
        throw new RespException("ERR NOVALUES option can only be used in HSCAN");
      }
    }
    return new ScanOptions(count, pattern, type, values);
  }

  static RespValue reply(long cursor, List<RespValue> found) {
    return RespValue.array(RespValue.bulk(Long.toString(cursor)), RespValue.array(found));
  }

  boolean matches(byte[] name) {
    return pattern == null || pattern.isEverything() || pattern.matches(name);
  }
}
