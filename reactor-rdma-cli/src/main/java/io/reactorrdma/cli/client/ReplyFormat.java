package io.reactorrdma.cli.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespValue;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** valkey-cli's ways to show a reply. */
enum ReplyFormat {
  /** For scripts: the bytes themselves, a value to a line. */
  RAW,

  /** For people: types are shown, and nothing that the server sent can steer the terminal. */
  TYPED,

  /** For programs that read JSON: a reply to a line. */
  JSON;

  byte[] format(RespValue reply) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    switch (this) {
      case RAW -> writeRaw(reply.plain(), out);
      case TYPED -> out.writeBytes(typed(reply.plain(), "").getBytes(UTF_8));
      case JSON -> out.writeBytes(JsonReply.of(reply).getBytes(ISO_8859_1));
    }
    out.write('\n');
    return out.toByteArray();
  }

  /** Returns a report, such as INFO's, with its lines kept and other control characters blanked. */
  static String lines(String text) {
    return text.lines().map(Text::printable).collect(Collectors.joining("\n"));
  }

  private static void writeRaw(RespValue value, ByteArrayOutputStream out) {
    if (isAggregate(value)) {
      List<RespValue> elements = value.asList();
      for (int i = 0; i < elements.size(); i++) {
        if (i > 0) {
          out.write(value instanceof RespValue.MapValue && i % 2 == 1 ? ' ' : '\n');
        }
        writeRaw(elements.get(i).plain(), out);
      }
    } else if (value instanceof RespValue.Bool bool) {
      out.writeBytes(("(" + bool.value() + ")").getBytes(UTF_8));
    } else if (!value.isNil()) {
      out.writeBytes(value.asBytes());
      if (value.isError()) {
        out.write('\n');
      }
    }
  }

  private static String typed(RespValue value, String indent) {
    if (isAggregate(value)) {
      return aggregate(value, indent);
    } else if (value.isNil()) {
      return "(nil)";
    } else if (value instanceof RespValue.BulkString) {
      return Text.quote(value.asBytes());
    } else if (value instanceof RespValue.Verbatim) {
      return lines(value.asString());
    } else if (value instanceof RespValue.Bool bool) {
      return "(" + bool.value() + ")";
    }
    String kind = value.isError() ? "error" : kindOfNumber(value);
    return (kind == null ? "" : "(" + kind + ") ") + Text.printable(value.asString());
  }

  /** Returns null unless the value is a number. */
  static @Nullable String kindOfNumber(RespValue value) {
    if (value instanceof RespValue.Int) {
      return "integer";
    } else if (value instanceof RespValue.Real) {
      return "double";
    }
    return value instanceof RespValue.BigNumber ? "big number" : null;
  }

  private static String aggregate(RespValue value, String indent) {
    boolean map = value instanceof RespValue.MapValue;
    boolean set = value instanceof RespValue.SetValue;
    List<RespValue> elements = value.asList();
    if (elements.isEmpty()) {
      String other = value instanceof RespValue.Push ? "push" : "array";
      return "(empty " + (map ? "hash" : set ? "set" : other) + ")";
    }
    int step = map ? 2 : 1;
    int width = Integer.toString(elements.size() / step).length();
    String deeper = indent + " ".repeat(width + 2);
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < elements.size(); i += step) {
      String number = Integer.toString(i / step + 1);
      text.append(i == 0 ? "" : "\n" + indent).append(" ".repeat(width - number.length()));
      text.append(number).append(map ? "# " : set ? "~ " : ") ");
      text.append(typed(elements.get(i).plain(), deeper));
      if (map) {
        String entry = typed(elements.get(i + 1).plain(), deeper);
        boolean ownLines = isAggregate(elements.get(i + 1).plain()) && entry.contains("\n");
        text.append(" => ").append(ownLines ? "\n" + deeper : "").append(entry);
      }
    }
    return text.toString();
  }

  static boolean isAggregate(RespValue value) {
    return value instanceof RespValue.Array
        || value instanceof RespValue.MapValue
        || value instanceof RespValue.SetValue
        || value instanceof RespValue.Push;
  }
}
