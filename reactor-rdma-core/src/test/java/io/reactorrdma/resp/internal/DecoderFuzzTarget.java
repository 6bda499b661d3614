package io.reactorrdma.resp.internal;

import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.RespVersion;
import java.util.List;

/**
 * What Jazzer runs. Both decoders must throw nothing but protocol errors and give the same result
 * however the input is cut, and what is decoded must survive being encoded.
 */
public final class DecoderFuzzTarget {
  private DecoderFuzzTarget() {}

  public static void fuzzerTestOneInput(byte[] wire) {
    int piece = 1 + wire.length % 5;
    boolean loggedIn = wire.length % 7 != 0;
    same(
        Codec.requests(wire, wire.length, 1, loggedIn),
        Codec.requests(wire, piece, piece, loggedIn));
    List<Object> replies = Codec.replies(wire, wire.length, 1);
    same(comparable(replies), comparable(Codec.replies(wire, piece, piece)));
    for (Object reply : replies) {
      if (reply instanceof RespValue value) {
        for (RespVersion version : RespVersion.values()) {
          String encoded = Codec.encode(value, version);
          same(encoded, Codec.encode((RespValue) Codec.replies(encoded).get(0), version));
        }
      }
    }
  }

  private static List<?> comparable(List<Object> replies) {
    return replies.stream()
        .map(
            each ->
                each instanceof OversizedReply big ? List.of(big.getMessage(), big.head()) : each)
        .toList();
  }

  private static void same(Object expected, Object actual) {
    if (!expected.equals(actual)) {
      throw new AssertionError(expected + " became " + actual);
    }
  }
}
