package io.reactorrdma.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/** Makes cores scarce. */
final class Hogs {
  private Hogs() {}

  /** Returns a trial that runs while this many other threads want a core all the time. */
  static Contender.Trial beside(int count, Contender.Trial trial) {
    return millis -> {
      AtomicBoolean over = new AtomicBoolean();
      Runnable hog =
          () -> {
            while (!over.get()) {}
          };
      List<Thread> threads = Stream.generate(() -> new Thread(hog, "hog")).limit(count).toList();
      threads.forEach(Thread::start);
      try {
        return trial.run(millis);
      } finally {
        over.set(true);
        for (Thread thread : threads) {
          thread.join();
        }
      }
    };
  }

  /** Returns the number of a core that this process may use. */
  static String firstCore() throws IOException {
    return Files.readString(Path.of("/proc/self/status"))
        .replaceFirst("(?s).*Cpus_allowed_list:\\s*(\\d+).*", "$1");
  }
}
