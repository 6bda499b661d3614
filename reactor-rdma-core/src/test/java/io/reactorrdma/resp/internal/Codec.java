package io.reactorrdma.resp.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.RespVersion;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/** Drives the codec. A decoding gives what was decoded, then any protocol error's message. */
final class Codec {
  static final long LIMIT = 1L << 30;

  private Codec() {}

  static byte[] bytes(String text) {
    return text.getBytes(ISO_8859_1);
  }

  static String encode(RespValue value, RespVersion version) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    RespEncoder encoder = new RespEncoder((bytes, length, lasting) -> out.write(bytes, 0, length));
    encoder.write(value, version);
    encoder.finish();
    return out.toString(ISO_8859_1);
  }

  static List<Object> replies(byte[] wire, int firstPiece, int laterPieces) {
    return replies(wire, firstPiece, laterPieces, LIMIT);
  }

  /** A reply past a limit gives its exception, and the decoding goes on. */
  static List<Object> replies(byte[] wire, int firstPiece, int laterPieces, long limit) {
    ReplyDecoder decoder = new ReplyDecoder(limit, () -> false);
    return decode(
        wire,
        firstPiece,
        laterPieces,
        in -> {
          try {
            return decoder.decode(in);
          } catch (OversizedReply oversized) {
            return oversized;
          }
        });
  }

  static List<Object> replies(String wire) {
    return replies(bytes(wire), wire.length(), 1);
  }

  static List<Object> requests(byte[] wire, int firstPiece, int laterPieces, boolean loggedIn) {
    RequestDecoder decoder = new RequestDecoder(LIMIT);
    return decode(
        wire,
        firstPiece,
        laterPieces,
        in -> {
          byte[][] words = decoder.decode(in, loggedIn);
          return words == null
              ? null
              : Arrays.stream(words).map(w -> new String(w, ISO_8859_1)).toList();
        });
  }

  static List<Object> requests(String wire) {
    return requests(bytes(wire), wire.length(), 1, true);
  }

  private static List<Object> decode(
      byte[] wire, int firstPiece, int laterPieces, Function<ByteBuf, Object> decoder) {
    List<Object> results = new ArrayList<>();
    try {
      for (int at = 0, size = firstPiece; at < wire.length; at += size, size = laterPieces) {
        ByteBuf piece = Unpooled.wrappedBuffer(wire, at, Math.min(size, wire.length - at));
        for (Object result; (result = decoder.apply(piece)) != null; ) {
          results.add(result);
        }
        if (piece.isReadable()) {
          throw new AssertionError("The decoder left bytes behind");
        }
      }
    } catch (RespProtocolException e) {
      results.add(e.getMessage());
    }
    return results;
  }
}
