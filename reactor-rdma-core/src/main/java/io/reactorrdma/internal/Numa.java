package io.reactorrdma.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntSupplier;

/** What Linux says of NUMA nodes. Where it says nothing, the node is {@link #NONE}. Thread-safe. */
public final class Numa {
  public static final int NONE = -1;

  /** Counted from the field after the thread's name, in {@code /proc/PID/task/TID/stat}. */
  private static final int PROCESSOR_FIELD = 36;

  private Numa() {}

  /** Returns the node of an RDMA device. It reads a file, so keep it off event loops. */
  public static int nodeOfDevice(String device) {
    try {
      Path file = Path.of("/sys/class/infiniband", device, "device/numa_node");
      return Integer.parseInt(Files.readString(file).strip());
    } catch (IOException | NumberFormatException unknown) {
      return NONE;
    }
  }

  /**
   * Returns what tells the node on which the calling thread last ran. This call waits for nothing,
   * but the result reads files, so use that off event loops.
   */
  public static IntSupplier nodeOfThisThread() {
    try {
      Path thread = Path.of("/proc").resolve(Files.readSymbolicLink(Path.of("/proc/thread-self")));
      return () -> nodeOfThread(thread.resolve("stat"), Path.of("/sys/devices/system/cpu"));
    } catch (IOException unknown) {
      return () -> NONE;
    }
  }

  static int nodeOfThread(Path statFile, Path processors) {
    try {
      String stat = Files.readString(statFile, ISO_8859_1);
      String processor = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1)[PROCESSOR_FIELD];
      try (DirectoryStream<Path> links =
          Files.newDirectoryStream(processors.resolve("cpu" + processor), "node[0-9]*")) {
        return Integer.parseInt(links.iterator().next().toFile().getName().substring(4));
      }
    } catch (IOException | RuntimeException unknown) {
      return NONE;
    }
  }
}
