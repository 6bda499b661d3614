package io.reactorrdma.verbs.disni.internal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Words that Java and the native library both read and write in place. To pass an array instead
 * would cost each native call a second call back into the JVM. Owned by one I/O loop. The garbage
 * collector frees the memory.
 */
final class Records {
  final long address;

  private final ByteBuffer memory;

  Records(int words) {
    this.memory = ByteBuffer.allocateDirect(words * Long.BYTES).order(ByteOrder.nativeOrder());
    this.address = Native.addressOf(memory);
  }

  long get(int word) {
    return memory.getLong(word * Long.BYTES);
  }

  void put(int word, long value) {
    memory.putLong(word * Long.BYTES, value);
  }
}
