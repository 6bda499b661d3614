package io.reactorrdma.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufAllocatorMetricProvider;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.File;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads what the process holds, as the JVM, the library and Linux each count it. */
final class Gauges {
  /**
   * One count. {@code allowance} is how far it may grow: memory has some, since pools and compiled
   * code fill up.
   */
  record Reading(String name, long value, long allowance) {}

  static final String REGISTERED = "registered memory, KiB";

  private static final Pattern RESOURCE = Pattern.compile("(pd|cq|qp|cm_id|mr|ctx|srq) ([0-9]+)");

  private Gauges() {}

  static List<Reading> read(RdmaProvider provider) throws IOException {
    List<Reading> readings = new ArrayList<>();
    // First, as it starts a thread that the count of threads must see both times.
    List<Reading> kernel = provider.equals(RdmaProvider.shm()) ? sharedFiles() : rdmaResources();
    System.gc();
    long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    readings.add(new Reading("heap after GC, KiB", heap / 1024, 4 * 1024));
    readings.add(new Reading("direct memory, KiB", directBytes() / 1024, 32 * 1024));
    readings.add(new Reading("resident memory, KiB", status("VmRSS"), 96 * 1024));
    ResourceTracker tracker = ((VerbsProvider) provider).tracker();
    readings.add(new Reading(REGISTERED, tracker.pinnedBytes() / 1024, 0));
    readings.add(new Reading("pinned memory (VmPin), KiB", status("VmPin"), 0));
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
      readings.add(new Reading("descriptors", descriptors.count(), 0));
    }
    readings.add(new Reading("threads", threads(), 0));
    for (ResourceTracker.Kind kind : ResourceTracker.Kind.values()) {
      String name = "handles: " + kind.name().toLowerCase(Locale.ROOT).replace('_', ' ');
      readings.add(new Reading(name, tracker.snapshot().getOrDefault(kind, 0), 0));
    }
    readings.addAll(kernel);
    return readings;
  }

  /** Leaves out the library's two pools, whose few threads come and go by a timer of their own. */
  private static long threads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> !thread.getName().matches("reactor-rdma-(parallel|blocking)"))
        .count();
  }

  /** The JVM does not count what Netty allocates behind its back, and otherwise includes it. */
  private static long directBytes() {
    long netty =
        ((ByteBufAllocatorMetricProvider) ByteBufAllocator.DEFAULT).metric().usedDirectMemory();
    long jvm =
        ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
            .filter(pool -> pool.getName().equals("direct"))
            .mapToLong(BufferPoolMXBean::getMemoryUsed)
            .sum();
    return Math.max(netty, jvm);
  }

  /** Some sandboxes leave fields out, which then count as 0. */
  private static long status(String field) throws IOException {
    Matcher line =
        Pattern.compile(field + ":\\s*([0-9]+)")
            .matcher(Files.readString(Path.of("/proc/self/status")));
    return line.find() ? Long.parseLong(line.group(1)) : 0;
  }

  private static List<Reading> sharedFiles() throws IOException {
    String folder = System.getProperty(Soak.SHM_FOLDER);
    long mappings =
        Files.readAllLines(Path.of("/proc/self/maps")).stream()
            .filter(line -> line.contains(folder))
            .count();
    return List.of(
        new Reading("shm files", filesIn(new File(folder)), 0),
        new Reading("shm mappings", mappings, 0));
  }

  /** Unlike a walk, this does not mind files that go while it counts. */
  private static long filesIn(File folder) {
    File[] entries = folder.listFiles();
    return entries == null ? 1 : Stream.of(entries).mapToLong(Gauges::filesIn).sum();
  }

  private static List<Reading> rdmaResources() throws IOException {
    Process tool = new ProcessBuilder("rdma", "resource", "show").redirectErrorStream(true).start();
    String output = new String(tool.getInputStream().readAllBytes(), UTF_8);
    tool.onExit().join().destroy(); // That closes its pipes.
    List<Reading> readings =
        RESOURCE
            .matcher(output)
            .results()
            .map(m -> new Reading("rdma resource: " + m.group(1), Long.parseLong(m.group(2)), 0))
            .toList();
    if (readings.isEmpty()) {
      throw new IOException("'rdma resource show' gave no counts: " + output);
    }
    return readings;
  }
}
