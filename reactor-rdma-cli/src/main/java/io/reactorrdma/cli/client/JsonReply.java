package io.reactorrdma.cli.client;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.reactorrdma.resp.RespValue;
import java.io.ByteArrayOutputStream;
import java.util.List;

/**
 * Writes a reply as {@code valkey-cli --json} does. A JSON library cannot: bytes that are not UTF-8
 * pass unchanged, a map may repeat a key, and an error is {@code error:"message"}.
 */
final class JsonReply {
  private static final String ESCAPED = "\"\\\n\f\r\t\b";
  private static final String ESCAPES = "\"\\nfrtb";

  private JsonReply() {}

  static void write(RespValue reply, ByteArrayOutputStream out) {
    RespValue value = reply.plain();
    if (ReplyFormat.isAggregate(value)) {
      writeAggregate(value, out);
    } else if (value.isNil()) {
      writeAscii("null", out);
    } else if (value instanceof RespValue.Bool bool) {
      writeAscii(Boolean.toString(bool.value()), out);
    } else if (value instanceof RespValue.Int
        || value instanceof RespValue.Real
        || value instanceof RespValue.BigNumber) {
      out.writeBytes(value.asBytes());
    } else {
      writeAscii(value.isError() ? "error:" : "", out);
      writeString(value.asBytes(), out);
    }
  }

  private static void writeAggregate(RespValue value, ByteArrayOutputStream out) {
    boolean map = value instanceof RespValue.MapValue;
    List<RespValue> elements = value.asList();
    out.write(map ? '{' : '[');
    for (int i = 0; i < elements.size(); i++) {
      if (i > 0) {
        out.write(map && i % 2 == 1 ? ':' : ',');
      }
      if (map && i % 2 == 0) {
        writeKey(elements.get(i), out);
      } else {
        write(elements.get(i), out);
      }
    }
    out.write(map ? '}' : ']');
  }

  /** RESP allows any value as a key, and JSON only a string. */
  private static void writeKey(RespValue key, ByteArrayOutputStream out) {
    ByteArrayOutputStream json = new ByteArrayOutputStream();
    write(key, json);
    byte[] bytes = json.toByteArray();
    if (bytes[0] == '"') {
      out.writeBytes(bytes);
    } else {
      writeString(bytes, out);
    }
  }

  private static void writeString(byte[] bytes, ByteArrayOutputStream out) {
    out.write('"');
    for (byte b : bytes) {
      int known = ESCAPED.indexOf(b & 0xff);
      if (known >= 0) {
        out.write('\\');
        out.write(ESCAPES.charAt(known));
      } else if (b >= 0 && b < ' ') {
        writeAscii("\\u%04x".formatted(b), out);
      } else {
        out.write(b);
      }
    }
    out.write('"');
  }

  private static void writeAscii(String text, ByteArrayOutputStream out) {
    out.writeBytes(text.getBytes(US_ASCII));
  }
}
