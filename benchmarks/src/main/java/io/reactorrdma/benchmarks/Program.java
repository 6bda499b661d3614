package io.reactorrdma.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** A process that the harness talks to in lines, and that ends when its input does. */
final class Program implements AutoCloseable {
  /** Bounds a hang. It is long because a JVM starts slowly on an emulated processor. */
  private static final long PATIENCE_MS = TimeUnit.MINUTES.toMillis(5);

  private final String name;
  private final Process process;
  private final BlockingQueue<Optional<String>> lines = new LinkedBlockingQueue<>();
  private final StringBuilder transcript = new StringBuilder();

  Program(String name, ProcessBuilder builder) throws IOException {
    this.name = name;
    this.process = builder.redirectErrorStream(true).start();
    Thread reader = new Thread(this::readAll, name);
    reader.setDaemon(true);
    reader.start();
  }

  long pid() {
    return process.pid();
  }

  void tell(String line) throws IOException, InterruptedException {
    try {
      process.getOutputStream().write((line + "\n").getBytes(UTF_8));
      process.getOutputStream().flush();
    } catch (IOException e) {
      awaitSuccess();
      throw failure("ended early");
    }
  }

  /**
   * Waits for a line with this text, which is due in {@code dueMs}, and returns what follows it.
   */
  String await(String text, long dueMs) throws IOException, InterruptedException {
    for (Optional<String> line = next(dueMs); line.isPresent(); line = next(dueMs)) {
      int at = line.get().indexOf(text);
      if (at >= 0) {
        return line.get().substring(at + text.length()).strip();
      }
      transcript.append(line.get()).append('\n');
    }
    throw failure("ended early");
  }

  /** Waits for the program to end by itself, and returns what it has printed. */
  String awaitSuccess() throws IOException, InterruptedException {
    for (Optional<String> line = next(0); line.isPresent(); line = next(0)) {
      transcript.append(line.get()).append('\n');
    }
    if (process.waitFor() != 0) {
      throw failure("failed");
    }
    return transcript.toString();
  }

  @Override
  public void close() {
    try {
      process.getOutputStream().close();
      if (process.waitFor(10, TimeUnit.SECONDS)) {
        return;
      }
    } catch (IOException e) {
      // It has gone already, or is ended below.
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly();
  }

  private Optional<String> next(long dueMs) throws IOException, InterruptedException {
    Optional<String> line = lines.poll(dueMs + PATIENCE_MS, TimeUnit.MILLISECONDS);
    if (line == null) {
      throw failure("does not answer");
    }
    return line;
  }

  private IOException failure(String what) {
    return new IOException(name + " " + what + ". It printed:\n" + transcript);
  }

  private void readAll() {
    try (BufferedReader output = process.inputReader(UTF_8)) {
      for (String line; (line = output.readLine()) != null; ) {
        lines.add(Optional.of(line));
      }
    } catch (IOException e) {
      lines.add(Optional.of(e.toString()));
    }
    lines.add(Optional.empty());
  }
}
