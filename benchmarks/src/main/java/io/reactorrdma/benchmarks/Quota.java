package io.reactorrdma.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Limits the processor time of running programs, as a container's quota does. Each gets a cgroup
 * below the harness's own, on the first version of cgroups or on the second.
 */
final class Quota {
  private static final Path FIRST_VERSION = Path.of("/sys/fs/cgroup/cpu");
  private static final boolean IS_FIRST = Files.exists(FIRST_VERSION.resolve("cpu.cfs_quota_us"));

  private Quota() {}

  static boolean isAvailable() throws IOException {
    Path own = own();
    return Files.isWritable(own)
        && (IS_FIRST || Files.readString(own.resolve("cgroup.subtree_control")).contains("cpu"));
  }

  /** Returns a trial during which each of the processes may run for 50 ms in every 100. */
  static Contender.Trial ofHalfACore(List<Long> processes, Contender.Trial trial) {
    return millis -> {
      List<Path> groups = new ArrayList<>();
      try {
        for (long process : processes) {
          Path group = Files.createDirectory(own().resolve("reactor-rdma-" + process));
          groups.add(group);
          Files.writeString(group.resolve(IS_FIRST ? "cpu.cfs_quota_us" : "cpu.max"), "50000");
          Files.writeString(group.resolve("cgroup.procs"), "" + process);
        }
        return trial.run(millis);
      } finally {
        for (Path group : groups) {
          for (String process : Files.readAllLines(group.resolve("cgroup.procs"))) {
            Files.writeString(own().resolve("cgroup.procs"), process);
          }
          Files.delete(group);
        }
      }
    };
  }

  private static Path own() throws IOException {
    String controllers = IS_FIRST ? "(.*,)?cpu(,.*)?" : "";
    return Files.readAllLines(Path.of("/proc/self/cgroup")).stream()
        .map(line -> line.split(":", 3))
        .filter(fields -> fields[1].matches(controllers))
        .map(fields -> Path.of((IS_FIRST ? FIRST_VERSION : FIRST_VERSION.getParent()) + fields[2]))
        .findFirst()
        .orElseThrow(() -> new IOException("This process is in no cgroup for the processor"));
  }
}
