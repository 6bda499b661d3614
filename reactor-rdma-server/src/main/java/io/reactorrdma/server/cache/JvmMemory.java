package io.reactorrdma.server.cache;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.VMOption;
import java.lang.management.ManagementFactory;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The JVM's limits on memory, and its way to return memory to the system. Thread-safe. */
final class JvmMemory {
  private static final Logger log = LoggerFactory.getLogger(Cache.class);

  static final long MAX_HEAP_BYTES = Runtime.getRuntime().maxMemory();

  /** The limit on all direct buffers, Netty's included. By default it equals the heap's. */
  static final long MAX_DIRECT_BYTES = readMaxDirectBytes();

  private JvmMemory() {}

  /**
   * Asks the C library to return freed memory to the system, as {@code jcmd} does for {@code
   * System.trim_native_heap}. Otherwise glibc keeps what lies below any block that is still in use.
   * This may take tens of milliseconds, and does nothing on a JVM that lacks the command.
   */
  static void trimNativeHeap() {
    try {
      ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
      ManagementFactory.getPlatformMBeanServer()
          .invoke(commands, "systemTrimNativeHeap", null, null);
    } catch (Exception | LinkageError e) {
      log.debug("This JVM cannot trim its native heap", e);
    }
  }

  private static long readMaxDirectBytes() {
    try {
      VMOption option =
          ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
              .getVMOption("MaxDirectMemorySize");
      if (option.getOrigin() != VMOption.Origin.DEFAULT) {
        return Long.parseLong(option.getValue());
      }
    } catch (RuntimeException | LinkageError e) {
      log.debug("This JVM does not tell its limit on direct memory", e);
    }
    return MAX_HEAP_BYTES;
  }
}
