package io.reactorrdma.compatibility.peer;

import java.util.Arrays;
import java.util.Random;

/** Bytes that both processes can work out for themselves, so that each checks what it receives. */
final class Payload {
  private Payload() {}

  static byte[] of(int seed, int length) {
    byte[] bytes = new byte[length];
    new Random(seed).nextBytes(bytes);
    return bytes;
  }

  /** Returns the number of bytes, or fails if they are not those of the seed. */
  static int check(int seed, byte[] received) {
    int at = Arrays.mismatch(of(seed, received.length), received);
    if (at >= 0) {
      throw new IllegalStateException("Byte " + at + " of " + received.length + " differs");
    }
    return received.length;
  }
}
