package io.reactorrdma.cli.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.reactorrdma.resp.RespValue;
import java.util.Iterator;
import java.util.List;
import java.util.StringJoiner;

/**
 * Writes a reply as {@code valkey-cli --json} does. A JSON library cannot: bytes that are not UTF-8
 * pass unchanged, a map may repeat a key, and an error is {@code error:"message"}.
 */
final class JsonReply {
  private static final String ESCAPED = "\"\\\n\f\r\t\b";
  private static final String ESCAPES = "\"\\nfrtb";

  private JsonReply() {}

  /** Returns the JSON with a character for each of its bytes. */
  static String of(RespValue reply) {
    RespValue value = reply.plain();
    if (ReplyFormat.isAggregate(value)) {
      return aggregate(value.asList(), value instanceof RespValue.MapValue);
    } else if (value.isNil()) {
      return "null";
    } else if (value instanceof RespValue.Bool bool) {
      return Boolean.toString(bool.value());
    }
    String bytes = new String(value.asBytes(), ISO_8859_1);
    return ReplyFormat.kindOfNumber(value) != null
        ? bytes
        : (value.isError() ? "error:" : "") + quote(bytes);
  }

  private static String aggregate(List<RespValue> elements, boolean map) {
    StringJoiner json = map ? new StringJoiner(",", "{", "}") : new StringJoiner(",", "[", "]");
    for (Iterator<RespValue> rest = elements.iterator(); rest.hasNext(); ) {
      String first = of(rest.next());
      // RESP allows any value as a key, and JSON only a string.
      json.add(
          map ? (first.startsWith("\"") ? first : quote(first)) + ":" + of(rest.next()) : first);
    }
    return json.toString();
  }

  private static String quote(String text) {
    StringBuilder json = new StringBuilder("\"");
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      int known = ESCAPED.indexOf(c);
      if (known >= 0) {
        json.append('\\').append(ESCAPES.charAt(known));
      } else if (c < ' ') {
        json.append("\\u%04x".formatted((int) c));
      } else {
        json.append(c);
      }
    }
    return json.append('"').toString();
  }
}
