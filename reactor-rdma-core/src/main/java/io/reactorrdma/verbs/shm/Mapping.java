package io.reactorrdma.verbs.shm;

import io.reactorrdma.internal.memory.NativeMemory;
import io.reactorrdma.internal.memory.ProcessLimit;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;

/** A mapping of a file, which counts against {@link ProcessLimit#MAPPINGS} until it is undone. */
record Mapping(NativeMemory mapped) {
  static Mapping of(FileChannel file, int size) throws IOException {
    return of(file, MapMode.READ_WRITE, 0, size);
  }

  static Mapping of(FileChannel file, MapMode mode, long offset, int size) throws IOException {
    Mapping mapping = new Mapping(NativeMemory.map(file, mode, offset, size));
    ProcessLimit.MAPPINGS.add(1);
    return mapping;
  }

  ByteBuffer memory() {
    return mapped.buffer;
  }

  /** Unmaps. If a user may hold a buffer of it, the pages go now and the addresses after that. */
  void unmap(boolean exposed) {
    ProcessLimit.MAPPINGS.add(-1);
    if (exposed) {
      if (ShmLibrary.load()) {
        ShmLibrary.blank(ShmLibrary.address(memory()), memory().capacity());
      }
      mapped.freeWhenUnreachable();
    } else {
      mapped.free();
    }
  }
}
