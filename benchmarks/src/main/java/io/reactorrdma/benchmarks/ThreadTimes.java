package io.reactorrdma.benchmarks;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The processor time of other processes' threads whose names contain a word. */
final class ThreadTimes {
  private final String word;
  private final Map<Path, Long> cpuNsByThread = new HashMap<>();

  ThreadTimes(String word) {
    this.word = word;
  }

  long cpuNs(List<Long> processes) throws IOException {
    for (long process : processes) {
      Path folder = Path.of("/proc/" + process + "/task");
      try (DirectoryStream<Path> threads = Files.newDirectoryStream(folder)) {
        threads.forEach(this::read);
      }
    }
    return cpuNsByThread.values().stream().mapToLong(Long::longValue).sum();
  }

  private void read(Path thread) {
    try {
      if (word.isEmpty() || Files.readString(thread.resolve("comm")).contains(word)) {
        String figures = Files.readString(thread.resolve("schedstat"));
        cpuNsByThread.put(thread, Long.parseLong(figures.split(" ", -1)[0]));
      }
    } catch (IOException ended) {
      // The thread keeps its last figure.
    }
  }
}
