package io.reactorrdma.internal.memory;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.reactorrdma.verbs.RdmaException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A limit that Linux sets on the whole process, of which connections leave a reserve. A JVM that
 * cannot map memory aborts, and one that cannot open a file fails to load classes.
 *
 * <p>The kernel's count is slow to read, so it is read now and then, and what the providers have
 * taken since is added to it. Thread-safe. Only {@link #add} may be called on an event loop.
 */
public final class ProcessLimit {
  /** Each thread that the JVM starts takes two mappings or more, and a growing heap takes some. */
  public static final ProcessLimit MAPPINGS =
      new ProcessLimit(
          "memory mappings",
          "the sysctl vm.max_map_count",
          768,
          ProcessLimit::readMappings,
          System::nanoTime);

  public static final ProcessLimit DESCRIPTORS =
      new ProcessLimit(
          "open files", "nofile (ulimit -n)", 64, ProcessLimit::readDescriptors, System::nanoTime);

  private static final Logger log = LoggerFactory.getLogger(ProcessLimit.class);

  /** A count serves this many times as long as it took to read, within the two bounds below. */
  private static final int SERVES_PER_READ = 100;

  private static final long LEAST_SERVES_NS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long MOST_SERVES_NS = TimeUnit.SECONDS.toNanos(2);

  /** What the kernel says. */
  record Usage(long used, long limit) {}

  /** Asks the kernel. */
  interface Reader {
    Usage read() throws IOException;
  }

  private final String what;
  private final String setting;
  private final int reserve;
  private final Reader reader;
  private final LongSupplier clockNs;
  private final AtomicLong ours = new AtomicLong();
  private long others;
  private long promised;
  private long expected;
  private long limit = Long.MAX_VALUE;
  private long staleAtNs;

  ProcessLimit(String what, String setting, int reserve, Reader reader, LongSupplier clockNs) {
    this.what = what;
    this.setting = setting;
    this.reserve = reserve;
    this.reader = reader;
    this.clockNs = clockNs;
    this.staleAtNs = clockNs.getAsLong();
  }

  /** Counts what a provider has taken, or with a negative number given back. */
  public void add(int count) {
    ours.addAndGet(count);
  }

  /** Sets room aside for what will be taken without asking, or with a negative number ends that. */
  public synchronized void promise(long count) {
    promised += count;
  }

  public synchronized boolean hasRoom(long count) {
    if (clockNs.getAsLong() - staleAtNs >= 0) {
      read();
    }
    return others + ours.get() + promised + count <= limit - Math.min(reserve, limit / 4);
  }

  /** Throws an error that is short enough to be a rejection's reason, unless there is room. */
  public synchronized void require(long count) throws RdmaException {
    if (!hasRoom(count)) {
      throw new RdmaException(
          "The process is near its limit of %d %s. Raise %s, or use fewer connections or regions"
              .formatted(limit, what, setting));
    }
  }

  /**
   * Requires room for a new connection, beside what those that are still being set up will ask for.
   * Otherwise a crowd could all begin, and none finish.
   *
   * @return what to run when the connection has taken what it needs, or has failed
   */
  public synchronized Runnable admit(int count) throws RdmaException {
    require(expected + count);
    expected += count;
    return () -> {
      synchronized (this) {
        expected -= count;
      }
    };
  }

  private void read() {
    long startNs = clockNs.getAsLong();
    long oursBefore = ours.get();
    try {
      Usage usage = reader.read();
      others = usage.used - oursBefore;
      limit = usage.limit;
    } catch (NoSuchFileException notLinux) {
      limit = Long.MAX_VALUE;
    } catch (IOException | UncheckedIOException | NumberFormatException e) {
      log.debug("Cannot count the process's {}, so the last count stands", what, e);
    }
    long nowNs = clockNs.getAsLong();
    long servesNs = Math.max(LEAST_SERVES_NS, SERVES_PER_READ * (nowNs - startNs));
    staleAtNs = nowNs + Math.min(MOST_SERVES_NS, servesNs);
  }

  private static Usage readMappings() throws IOException {
    long limit = firstNumber("/proc/sys/vm/max_map_count", "");
    long lines = 0;
    byte[] part = new byte[16 * 1024];
    try (InputStream maps = Files.newInputStream(Path.of("/proc/self/maps"))) {
      for (int length; (length = maps.read(part)) > 0; ) {
        for (int i = 0; i < length; i++) {
          lines += part[i] == '\n' ? 1 : 0;
        }
      }
    }
    return new Usage(lines, limit);
  }

  private static Usage readDescriptors() throws IOException {
    long limit = firstNumber("/proc/self/limits", "Max open files");
    try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
      return new Usage(open.count(), limit);
    }
  }

  private static long firstNumber(String file, String label) throws IOException {
    for (String line : Files.readAllLines(Path.of(file), ISO_8859_1)) {
      if (line.startsWith(label)) {
        return Long.parseLong(line.substring(label.length()).strip().split(" ", -1)[0]);
      }
    }
    throw new IOException(file + " has no line that begins with '" + label + "'");
  }
}
