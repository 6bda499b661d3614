package io.reactorrdma.service.internal.form;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;

/**
 * UTF-8 that replaces nothing. Half of a surrogate pair, which a String may hold, takes the three
 * bytes of its number, as in WTF-8. Bytes that are not text are refused.
 */
final class Utf8 {
  private Utf8() {}

  static byte[] encode(String text) {
    ByteArrayOutputStream bytes = null;
    int from = 0;
    for (int i = 0; i < text.length(); i++) {
      char unit = text.charAt(i);
      if (!Character.isSurrogate(unit)) {
        continue;
      } else if (text.codePointAt(i) != unit) {
        i++;
        continue;
      } else if (bytes == null) {
        bytes = new ByteArrayOutputStream();
      }
      bytes.writeBytes(text.substring(from, i).getBytes(UTF_8));
      bytes.write(0xED);
      bytes.write(0x80 | (unit >> 6 & 0x3F));
      bytes.write(0x80 | (unit & 0x3F));
      from = i + 1;
    }
    if (bytes == null) {
      return text.getBytes(UTF_8);
    }
    bytes.writeBytes(text.substring(from).getBytes(UTF_8));
    return bytes.toByteArray();
  }

  static String decode(byte[] bytes) {
    String text = new String(bytes, UTF_8);
    return text.indexOf('\uFFFD') < 0 ? text : decodeStrictly(bytes);
  }

  private static String decodeStrictly(byte[] bytes) {
    CharsetDecoder decoder = UTF_8.newDecoder();
    ByteBuffer input = ByteBuffer.wrap(bytes);
    CharBuffer text = CharBuffer.allocate(bytes.length);
    while (decoder.decode(input, text, true).isError()) {
      int at = input.position();
      if (input.remaining() < 3
          || bytes[at] != (byte) 0xED
          || (bytes[at + 1] & 0xE0) != 0xA0
          || (bytes[at + 2] & 0xC0) != 0x80) {
        throw new IllegalArgumentException(
            "byte " + at + " is not UTF-8. Declare a byte[] for binary data");
      }
      text.put((char) (0xD000 | (bytes[at + 1] & 0x3F) << 6 | (bytes[at + 2] & 0x3F)));
      input.position(at + 3);
    }
    return text.flip().toString();
  }
}
