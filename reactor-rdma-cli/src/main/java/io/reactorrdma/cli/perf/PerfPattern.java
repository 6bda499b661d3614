package io.reactorrdma.cli.perf;

import java.util.HexFormat;
import java.util.SplittableRandom;

/** The bytes that {@code perf} moves, which either side can work out from an operation's number. */
record PerfPattern(String name) {
  static final int MAX_NAME = 18;
  static final PerfPattern RANDOM = new PerfPattern("random");

  PerfPattern {
    if (!name.matches("random|counter|0x([0-9a-fA-F]{2}){1,8}")) {
      throw new IllegalArgumentException(
          "--pattern must be random, counter, or 1 to 8 bytes in hex such as 0xa5");
    }
  }

  /** Fills {@code bytes} with the payload of an operation, and returns them. */
  byte[] fill(long number, byte[] bytes) {
    if (name.equals("random")) {
      new SplittableRandom(number).nextBytes(bytes);
    } else if (name.equals("counter")) {
      for (int i = 0; i < bytes.length; i++) {
        bytes[i] = (byte) (number + i);
      }
    } else {
      byte[] unit = HexFormat.of().parseHex(name.substring(2));
      for (int i = 0; i < bytes.length; i++) {
        bytes[i] = unit[i % unit.length];
      }
    }
    return bytes;
  }

  /** Like {@link #fill} with every bit flipped, so that a byte which never arrives is noticed. */
  byte[] spoil(long number, byte[] bytes) {
    fill(number, bytes);
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) ~bytes[i];
    }
    return bytes;
  }
}
