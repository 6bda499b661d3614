package io.reactorrdma.verbs.shm;

import io.reactorrdma.verbs.RdmaUnavailableException;
import io.reactorrdma.verbs.internal.Unreachable;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A mapping that can be undone at once, without waiting for the garbage collector. That takes an
 * {@code Arena} from Java 22 on, and {@code Unsafe.invokeCleaner} before it.
 */
record Mapping(ByteBuffer memory, AutoCloseable unmapper) {
  private static final Logger log = LoggerFactory.getLogger(Mapping.class);
  private static final boolean HAS_ARENAS = Runtime.version().feature() >= 22;

  static Mapping of(FileChannel file, int size) throws IOException {
    return of(file, MapMode.READ_WRITE, 0, size);
  }

  static Mapping of(FileChannel file, MapMode mode, long offset, int size) throws IOException {
    try {
      Mapping mapping =
          HAS_ARENAS ? inArena(file, mode, offset, size) : withCleaner(file, mode, offset, size);
      ProcessLimit.MAPPINGS.add(1);
      return mapping;
    } catch (InvocationTargetException e) {
      throw new IOException(String.valueOf(e.getCause()), e);
    } catch (ReflectiveOperationException e) {
      throw new RdmaUnavailableException(
          RdmaUnavailableException.Reason.JVM,
          "The shm provider needs the JDK's module jdk.unsupported",
          "Add it with --add-modules, to java or to jlink",
          e);
    }
  }

  private static Mapping inArena(FileChannel file, MapMode mode, long offset, int size)
      throws ReflectiveOperationException {
    Class<?> arenaType = Class.forName("java.lang.foreign.Arena");
    Object arena = arenaType.getMethod("ofShared").invoke(null);
    Method map =
        FileChannel.class.getMethod("map", MapMode.class, long.class, long.class, arenaType);
    Object segment = map.invoke(file, mode, offset, (long) size, arena);
    Object memory = map.getReturnType().getMethod("asByteBuffer").invoke(segment);
    return new Mapping((ByteBuffer) memory, (AutoCloseable) arena);
  }

  private static Mapping withCleaner(FileChannel file, MapMode mode, long offset, int size)
      throws ReflectiveOperationException, IOException {
    Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
    instance.setAccessible(true);
    Object unsafe = instance.get(null);
    Method clean = instance.getType().getMethod("invokeCleaner", ByteBuffer.class);
    ByteBuffer memory = file.map(mode, offset, size);
    return new Mapping(memory, () -> clean.invoke(unsafe, memory));
  }

  /** Unmaps now, or if {@code whenUnreachable} only once no buffer leads to the memory. */
  void unmap(boolean whenUnreachable) {
    ProcessLimit.MAPPINGS.add(-1);
    if (!whenUnreachable) {
      close(unmapper);
    } else if (HAS_ARENAS) { // Otherwise the JDK does just that by itself.
      AutoCloseable arena = unmapper;
      Unreachable.then(List.of(memory), () -> close(arena));
    }
  }

  private static void close(AutoCloseable unmapper) {
    try {
      unmapper.close();
    } catch (Exception e) {
      log.warn("Cannot unmap shared memory", e);
    }
  }
}
