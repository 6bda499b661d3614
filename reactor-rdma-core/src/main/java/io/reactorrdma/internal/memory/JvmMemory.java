package io.reactorrdma.internal.memory;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The JVM's limits on memory. Thread-safe. */
public final class JvmMemory {
  private static final Logger log = LoggerFactory.getLogger(JvmMemory.class);
  private static final Pattern DIRECT_LIMIT =
      Pattern.compile("(?:-XX:)?MaxDirectMemorySize=(\\d{1,18})([kmgtKMGT]?)");

  public static final long MAX_HEAP_BYTES = Runtime.getRuntime().maxMemory();

  /** The limit on all direct buffers, Netty's included. By default it equals the heap's. */
  public static final long MAX_DIRECT_BYTES = readMaxDirectBytes();

  private JvmMemory() {}

  /**
   * Returns the memory of the container, or else of the host, that the heap can never take. It is
   * the largest long if the JVM does not tell. This reads files, so keep it off event loops.
   */
  public static long besideHeapBytes() {
    try {
      if (ManagementFactory.getOperatingSystemMXBean() instanceof OperatingSystemMXBean system) {
        return Math.max(0, system.getTotalMemorySize() - MAX_HEAP_BYTES);
      }
    } catch (RuntimeException | LinkageError | InternalError e) {
      log.debug("This JVM does not tell how much memory there is", e);
    }
    return Long.MAX_VALUE;
  }

  /** The bean that has the option itself is found by reading jars, which a loop must not do. */
  private static long readMaxDirectBytes() {
    long limit = MAX_HEAP_BYTES;
    try {
      limit = directLimitIn(ManagementFactory.getRuntimeMXBean().getInputArguments(), limit);
    } catch (RuntimeException | LinkageError e) {
      log.debug("This JVM does not tell its limit on direct memory", e);
    }
    long nettys = Long.getLong("io.netty.maxDirectMemory", 0);
    return nettys > 0 ? Math.min(nettys, limit) : limit;
  }

  /** Returns the limit that the JVM's options set. As in the JVM, the last one wins. */
  static long directLimitIn(List<String> options, long otherwise) {
    long limit = otherwise;
    for (String option : options) {
      Matcher size = DIRECT_LIMIT.matcher(option);
      if (size.matches()) {
        int power = List.of("", "k", "m", "g", "t").indexOf(size.group(2).toLowerCase(Locale.ROOT));
        limit = Long.parseLong(size.group(1)) << (10 * power);
      }
    }
    return limit;
  }
}
