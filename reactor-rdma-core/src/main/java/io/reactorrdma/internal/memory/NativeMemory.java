package io.reactorrdma.internal.memory;

import io.reactorrdma.verbs.RdmaUnavailableException;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Direct or mapped memory that can be freed at once, without waiting for the garbage collector.
 * That takes an {@code Arena} from Java 22 on, and {@code Unsafe.invokeCleaner} before it. Netty's
 * unpooled buffers will not do, since on Java 25 it leaves those to the collector. Thread-safe.
 */
public final class NativeMemory {
  private static final boolean HAS_ARENAS = Runtime.version().feature() >= 22;

  private static final Logger log = LoggerFactory.getLogger(NativeMemory.class);

  /** Touching it after {@link #free} can crash the JVM. */
  public final ByteBuffer buffer;

  private final AutoCloseable owner;
  private final AtomicBoolean freed = new AtomicBoolean();

  private NativeMemory(ByteBuffer buffer, AutoCloseable owner) {
    this.buffer = buffer;
    this.owner = owner;
  }

  /**
   * Returns zeroed memory. From Java 22 it does not count against the JVM's limit on direct memory,
   * so the caller keeps within a share of {@link JvmMemory#MAX_DIRECT_BYTES}.
   *
   * @throws OutOfMemoryError if there is none
   */
  public static NativeMemory allocate(int bytes) {
    NativeMemory memory;
    try {
      memory =
          HAS_ARENAS ? allocateInArena(bytes) : new Cleaning().of(ByteBuffer.allocateDirect(bytes));
    } catch (ReflectiveOperationException e) {
      if (e.getCause() instanceof OutOfMemoryError full) {
        throw full;
      }
      log.debug("Only the garbage collector can free direct memory in this JVM", e);
      return new NativeMemory(ByteBuffer.allocateDirect(bytes), () -> {});
    }
    NativeHeap.count(bytes);
    AutoCloseable owner = memory.owner;
    return new NativeMemory(
        memory.buffer,
        () -> {
          owner.close();
          NativeHeap.count(-bytes);
        });
  }

  /** Maps part of a file. */
  public static NativeMemory map(FileChannel file, MapMode mode, long offset, int bytes)
      throws IOException {
    try {
      return HAS_ARENAS
          ? mapInArena(file, mode, offset, bytes)
          : new Cleaning().of(file.map(mode, offset, bytes));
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

  private static NativeMemory allocateInArena(int bytes) throws ReflectiveOperationException {
    Class<?> type = Class.forName("java.lang.foreign.Arena");
    Object arena = type.getMethod("ofShared").invoke(null);
    Method allocate = type.getMethod("allocate", long.class, long.class);
    return inArena(allocate.invoke(arena, (long) bytes, (long) Long.BYTES), arena);
  }

  private static NativeMemory mapInArena(FileChannel file, MapMode mode, long offset, int bytes)
      throws ReflectiveOperationException {
    Class<?> type = Class.forName("java.lang.foreign.Arena");
    Object arena = type.getMethod("ofShared").invoke(null);
    Method map = FileChannel.class.getMethod("map", MapMode.class, long.class, long.class, type);
    return inArena(map.invoke(file, mode, offset, (long) bytes, arena), arena);
  }

  private static NativeMemory inArena(Object segment, Object arena)
      throws ReflectiveOperationException {
    Method view = Class.forName("java.lang.foreign.MemorySegment").getMethod("asByteBuffer");
    return new NativeMemory((ByteBuffer) view.invoke(segment), (AutoCloseable) arena);
  }

  /** The way to free a buffer before Java 22. It is looked up before any memory is taken. */
  private static final class Cleaning {
    private final Object unsafe;
    private final Method clean;

    Cleaning() throws ReflectiveOperationException {
      Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
      instance.setAccessible(true);
      unsafe = instance.get(null);
      clean = instance.getType().getMethod("invokeCleaner", ByteBuffer.class);
    }

    NativeMemory of(ByteBuffer buffer) {
      return new NativeMemory(buffer, () -> clean.invoke(unsafe, buffer));
    }
  }

  /** Frees the memory. From Java 22 this briefly interrupts every thread. */
  public void free() {
    if (!freed.getAndSet(true)) {
      close(owner);
    }
  }

  public boolean isFreed() {
    return freed.get();
  }

  /** In place of {@link #free}: frees the memory once no buffer leads to it. */
  public void freeWhenUnreachable() {
    if (HAS_ARENAS) { // Otherwise the JDK does just that by itself.
      AutoCloseable arena = owner;
      Unreachable.then(List.of(buffer), () -> close(arena));
    }
  }

  private static void close(AutoCloseable owner) {
    try {
      owner.close();
    } catch (Exception e) {
      log.warn("Cannot free native memory", e);
    }
  }
}
