package io.reactorrdma.verbs.shm.internal.file;

import io.reactorrdma.internal.library.BundledLibrary;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The small native library that does what Java cannot. shm works without it. Thread-safe. */
public final class ShmLibrary {
  private static final Logger log = LoggerFactory.getLogger(ShmLibrary.class);

  private static boolean tried;
  private static boolean loaded;

  private ShmLibrary() {}

  /** Returns whether the native methods may be called. The first call blocks. */
  public static synchronized boolean load() {
    BundledLibrary library = BundledLibrary.named("libreactor-rdma-shm");
    if (!tried && System.getProperty("os.name").equals("Linux") && library.isInJar()) {
      try {
        library.loadFor(ShmLibrary.class);
        BundledLibrary.bind(
            ShmLibrary.class,
            "Java_io_reactorrdma_verbs_shm_internal_file_ShmLibrary_",
            ShmLibrary::bindMethod);
        // If a tool has renamed the methods, this is where it shows.
        address(ByteBuffer.allocateDirect(1));
        loaded = true;
      } catch (IOException | UnsatisfiedLinkError | IllegalCallerException e) {
        log.info(
            "Without its native library, shm is slower at waking a peer, at long writes and at freeing regions that were used in place: {}",
            e.toString());
      }
    }
    tried = true;
    return loaded;
  }

  private static native void bindMethod(
      Class<?> type, String name, String descriptor, String symbol);

  public static native long address(ByteBuffer direct);

  /** Frees the pages of a mapping, and leaves its addresses valid, with zeros at them. */
  static native void blank(long address, int length);

  /** Returns the descriptor of a named pipe, or -1. The path ends with a zero byte. */
  static native int openPipe(byte[] path, boolean create);

  /** Copies with stores that bypass the cache. Only on x86-64. */
  public static native void copy(long source, long target, int length);
}
