package io.reactorrdma.server.cache.internal.commands;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.cache.internal.storage.Records;
import io.reactorrdma.server.cache.internal.storage.Shard;
import io.reactorrdma.server.resp.Request;
import org.jspecify.annotations.Nullable;

/** The four ways to say when a key expires, named as SET's options are. */
enum Expiry {
  EX(1000, true),
  PX(1, true),
  EXAT(1000, false),
  PXAT(1, false);

  private static final Expiry[] ALL = values();

  private final int unitMs;
  private final boolean relative;

  Expiry(int unitMs, boolean relative) {
    this.unitMs = unitMs;
    this.relative = relative;
  }

  /** Returns the option that a word names, if it names one. */
  static @Nullable Expiry named(Request request, int word) {
    for (Expiry expiry : ALL) {
      if (request.is(word, expiry.name())) {
        return expiry;
      }
    }
    return null;
  }

  /** Returns the Unix time in milliseconds that a word means; any time before 1970 is 0. */
  long parse(Request request, int word) {
    try {
      long ms = Math.multiplyExact(request.integer(word), unitMs);
      return Math.max(0, Math.addExact(ms, relative ? System.currentTimeMillis() : 0));
    } catch (ArithmeticException e) {
      throw invalid(request);
    }
  }

  /** As {@link #parse}, for the commands that refuse zero and less. */
  long parsePositive(Request request, int word) {
    if (request.integer(word) <= 0) {
      throw invalid(request);
    }
    return parse(request, word);
  }

  /** Returns a time as TTL, PTTL, EXPIRETIME or PEXPIRETIME gives it: to the nearest unit. */
  long format(long timeMs) {
    long ms = Math.max(0, timeMs - (relative ? System.currentTimeMillis() : 0));
    return Long.divideUnsigned(ms + unitMs / 2, unitMs);
  }

  static boolean hasCome(long timeMs) {
    return timeMs != Records.NEVER && timeMs <= System.currentTimeMillis();
  }

  /** Gives a key an expiry, or removes the key if that time has come. */
  static void apply(Shard shard, int entry, long timeMs) {
    if (hasCome(timeMs)) {
      shard.remove(entry);
    } else {
      shard.expireAt(entry, timeMs);
    }
  }

  private static RespException invalid(Request request) {
    return new RespException("ERR invalid expire time in '" + request.name() + "' command");
  }
}
