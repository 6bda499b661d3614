package io.reactorrdma.server.resp.internal;

import io.reactorrdma.resp.RespException;

/** A Valkey pattern: {@code *}, {@code ?}, {@code [a-z]}, {@code [^a]} and {@code \}. Immutable. */
public final class Glob {
  /** Matching costs up to the pattern's length per byte of text, and it runs on an event loop. */
  private static final int MAX_BYTES = 1024;

  private static final int MISMATCH = -1;

  private final byte[] pattern;

  /** Wraps a pattern without copying it, or throws RespException if it is too long. */
  public Glob(byte[] pattern) {
    check(pattern);
    this.pattern = pattern;
  }

  /** Refuses a pattern that is too long. */
  public static void check(byte[] pattern) {
    if (pattern.length > MAX_BYTES) {
      throw new RespException("ERR pattern is longer than the limit of " + MAX_BYTES + " bytes");
    }
  }

  /** Tells whether the pattern is a lone star. */
  public boolean isEverything() {
    return pattern.length == 1 && pattern[0] == '*';
  }

  /** Tells whether all of {@code text} matches. As in Valkey, no star matches an empty text. */
  public boolean matches(byte[] text) {
    if (text.length == 0) {
      return pattern.length == 0;
    }
    int at = 0;
    int read = 0;
    // Only the latest star ever needs to take more, so there is no recursion.
    int afterStar = MISMATCH;
    int starEnd = 0;
    while (read < text.length) {
      if (at < pattern.length && pattern[at] == '*') {
        afterStar = ++at;
        starEnd = read;
        if (at == pattern.length) {
          return true;
        }
        continue;
      }
      at = at < pattern.length ? matchOne(at, text[read++]) : MISMATCH;
      if (at == MISMATCH) {
        if (afterStar == MISMATCH) {
          return false;
        }
        at = afterStar;
        read = ++starEnd;
      }
    }
    while (at < pattern.length && pattern[at] == '*') {
      at++;
    }
    return at == pattern.length;
  }

  /** Returns where the pattern goes on if its element at {@code at} matches {@code b}. */
  private int matchOne(int at, byte b) {
    if (pattern[at] == '?') {
      return at + 1;
    } else if (pattern[at] == '[') {
      return matchClass(at + 1, b);
    }
    int literal = pattern[at] == '\\' && at + 1 < pattern.length ? at + 1 : at;
    return pattern[literal] == b ? literal + 1 : MISMATCH;
  }

  private int matchClass(int start, byte b) {
    boolean negated = start < pattern.length && pattern[start] == '^';
    boolean found = false;
    int at = negated ? start + 1 : start;
    while (at < pattern.length && pattern[at] != ']') {
      if (pattern[at] == '\\' && at + 1 < pattern.length) {
        found |= pattern[at + 1] == b;
        at += 2;
      } else if (at + 2 < pattern.length && pattern[at + 1] == '-') {
        found |= (b - pattern[at]) * (b - pattern[at + 2]) <= 0;
        at += 3;
      } else {
        found |= pattern[at++] == b;
      }
    }
    return found != negated ? Math.min(at + 1, pattern.length) : MISMATCH;
  }
}
