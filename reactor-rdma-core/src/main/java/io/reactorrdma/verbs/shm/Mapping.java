package io.reactorrdma.verbs.shm;

import io.reactorrdma.verbs.RdmaUnavailableException;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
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
    try {
      return HAS_ARENAS ? inArena(file, size) : withCleaner(file, size);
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

  private static Mapping inArena(FileChannel file, int size) throws ReflectiveOperationException {
    Class<?> arenaType = Class.forName("java.lang.foreign.Arena");
    Object arena = arenaType.getMethod("ofShared").invoke(null);
    Method map =
        FileChannel.class.getMethod(
            "map", FileChannel.MapMode.class, long.class, long.class, arenaType);
    Object segment = map.invoke(file, FileChannel.MapMode.READ_WRITE, 0L, (long) size, arena);
    Object memory = map.getReturnType().getMethod("asByteBuffer").invoke(segment);
    return new Mapping((ByteBuffer) memory, (AutoCloseable) arena);
  }

  private static Mapping withCleaner(FileChannel file, int size)
      throws ReflectiveOperationException, IOException {
    Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
    instance.setAccessible(true);
    Object unsafe = instance.get(null);
    Method clean = instance.getType().getMethod("invokeCleaner", ByteBuffer.class);
    ByteBuffer memory = file.map(FileChannel.MapMode.READ_WRITE, 0, size);
    return new Mapping(memory, () -> clean.invoke(unsafe, memory));
  }

  void unmap() {
    try {
      unmapper.close();
    } catch (Exception e) {
      log.warn("Cannot unmap shared memory", e);
    }
  }
}
