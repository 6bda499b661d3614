package io.reactorrdma.benchmarks;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.net.Socket;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** A client that sends PING over TCP every millisecond, and remembers its longest wait. */
final class Bystander implements AutoCloseable {
  private static final int TIMEOUT_MS = 60_000;

  private final Socket socket;
  private final FutureTask<Long> pings = new FutureTask<>(this::ping);
  private volatile boolean stopping;

  Bystander(CacheServer cache) throws IOException {
    socket = new Socket(cache.host(), Integer.parseInt(cache.port()));
    try {
      socket.setTcpNoDelay(true);
      socket.setSoTimeout(TIMEOUT_MS);
      exchange("AUTH " + cache.password() + "\r\n", "+OK\r\n");
      exchange("PING\r\n", "+PONG\r\n");
    } catch (IOException e) {
      socket.close();
      throw e;
    }
    new Thread(pings, "bystander").start();
  }

  /** Stops, and returns the longest time from a PING to its reply. */
  long longestWaitNs() throws IOException, InterruptedException {
    stopping = true;
    try {
      return pings.get();
    } catch (ExecutionException e) {
      throw new IOException("The other client's PING failed: " + e.getCause(), e);
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }

  private long ping() throws IOException, InterruptedException {
    long longestNs = 0;
    do {
      long startNs = System.nanoTime();
      exchange("PING\r\n", "+PONG\r\n");
      longestNs = Math.max(longestNs, System.nanoTime() - startNs);
      Thread.sleep(1);
    } while (!stopping);
    return longestNs;
  }

  private void exchange(String command, String expected) throws IOException {
    socket.getOutputStream().write(command.getBytes(US_ASCII));
    String reply = new String(socket.getInputStream().readNBytes(expected.length()), US_ASCII);
    if (!reply.equals(expected)) {
      throw new IOException("The reply began with '" + reply + "', not " + expected.strip());
    }
  }
}
