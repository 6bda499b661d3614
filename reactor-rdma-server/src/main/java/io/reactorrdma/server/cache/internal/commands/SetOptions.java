package io.reactorrdma.server.cache.internal.commands;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.cache.internal.storage.Records;
import io.reactorrdma.server.resp.Request;

/**
 * The options of SET or GETEX.
 *
 * @param keep KEEPTTL for SET; for GETEX, that there is no option
 */
record SetOptions(
    boolean ifAbsent, boolean ifPresent, boolean get, boolean keep, long expiresAtMs) {
  private static final SetOptions NONE = new SetOptions(false, false, false, false, Records.NEVER);

  static SetOptions expiringAt(long timeMs) {
    return new SetOptions(false, false, false, false, timeMs);
  }

  static SetOptions ofSet(Request request) {
    return request.size() == 3 ? NONE : parse(request, true);
  }

  /** Parses the options of SET, or else of GETEX. */
  static SetOptions parse(Request request, boolean set) {
    boolean ifAbsent = false;
    boolean ifPresent = false;
    boolean get = false;
    boolean noExpiry = false;
    Expiry expiry = null;
    int timeWord = 0;
    for (int i = set ? 3 : 2; i < request.size(); i++) {
      Expiry named = Expiry.named(request, i);
      if (set && request.is(i, "NX") && !ifPresent) {
        ifAbsent = true;
      } else if (set && request.is(i, "XX") && !ifAbsent) {
        ifPresent = true;
      } else if (set && request.is(i, "GET")) {
        get = true;
      } else if (request.is(i, set ? "KEEPTTL" : "PERSIST") && expiry == null) {
        noExpiry = true;
      } else if (named != null
          && !noExpiry
          && (expiry == null || expiry == named)
          && i + 1 < request.size()) {
        expiry = named;
        timeWord = ++i;
      } else {
        throw RespException.syntaxError();
      }
    }
    long timeMs = expiry == null ? Records.NEVER : expiry.parsePositive(request, timeWord);
    return new SetOptions(ifAbsent, ifPresent, get, set ? noExpiry : request.size() == 2, timeMs);
  }
}
