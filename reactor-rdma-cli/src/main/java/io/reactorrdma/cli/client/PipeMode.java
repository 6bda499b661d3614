package io.reactorrdma.cli.client;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * {@code --pipe}: sends standard input as it is, and counts the replies. The input is not parsed,
 * so the number of commands is unknown; the reply to a final ECHO of a random marker is the last.
 *
 * <p>The main thread reads replies while a second thread sends, because a server stops reading from
 * a client that does not read. The sender holds one chunk of input at a time.
 */
final class PipeMode {
  private static final int CHUNK_BYTES = 64 * 1024;
  private static final byte[] BYTE_ORDER_MARK = {(byte) 0xef, (byte) 0xbb, (byte) 0xbf};

  private final Conversation server;
  private final Streams streams;
  private final Duration timeout;
  private final String marker = UUID.randomUUID().toString();
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile long lastActivityNs;
  private volatile boolean timedOut;
  private volatile @Nullable IOException sendFailure;

  /** A timeout of zero means none. */
  PipeMode(Conversation server, Streams streams, Duration timeout) {
    this.server = server;
    this.streams = streams;
    this.timeout = timeout;
  }

  /** Returns whether all the replies came, and none was an error. */
  boolean run() throws IOException {
    Thread sender = new Thread(this::sendAndWatch, "reactor-rdma-pipe");
    // It may be blocked on standard input when the server leaves.
    sender.setDaemon(true);
    sender.start();
    RespValue last = RespValue.bulk(marker);
    long replies = 0;
    long errors = 0;
    try {
      for (RespValue reply = server.read().plain();
          !reply.equals(last);
          reply = server.read().plain()) {
        lastActivityNs = System.nanoTime();
        replies += reply instanceof RespValue.Push ? 0 : 1;
        if (reply.isError()) {
          streams.err().println(Text.printable(reply.asString()));
          errors++;
        }
      }
      streams.print("Last reply received from server.\n");
    } catch (IOException e) {
      IOException cause = sendFailure;
      if (!timedOut) {
        throw cause != null ? cause : e;
      }
      long ms = timeout.toMillis();
      String seconds = ms % 1000 == 0 ? Long.toString(ms / 1000) : Double.toString(ms / 1e3);
      streams.err().println("No replies for " + seconds + " seconds: exiting.");
      errors++;
    } finally {
      ended.countDown();
    }
    streams.print("errors: " + errors + ", replies: " + replies + "\n");
    return errors == 0;
  }

  /** Runs on the sender's thread. Closing the connection is how it wakes the main thread. */
  private void sendAndWatch() {
    try {
      if (sendInput()) {
        streams.print("All data transferred. Waiting for the last reply...\n");
        // The line break ends an inline command that has none of its own.
        String echo = "\r\n*2\r\n$4\r\nECHO\r\n$" + marker.length() + "\r\n" + marker + "\r\n";
        if (server.transfer(echo.getBytes(US_ASCII)) && !timeout.isZero()) {
          watch();
        }
      }
    } catch (IOException e) {
      sendFailure = e;
      server.close();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      server.close();
    }
  }

  /** Returns false if the connection ended first, which the main thread finds out too. */
  private boolean sendInput() throws IOException, InterruptedException {
    byte[] start = streams.in().readNBytes(BYTE_ORDER_MARK.length);
    if (start.length > 0 && (start[0] & 0xff) >= 0xfe) {
      throw new IOException("The input is in UTF-16; save it as UTF-8, or leave out --pipe");
    }
    boolean open = Arrays.equals(start, BYTE_ORDER_MARK) || server.transfer(start);
    byte[] chunk = new byte[CHUNK_BYTES];
    for (int length; open && (length = streams.in().read(chunk)) >= 0; ) {
      open = server.transfer(Arrays.copyOf(chunk, length));
    }
    return open;
  }

  private void watch() throws InterruptedException {
    lastActivityNs = System.nanoTime();
    for (long leftNs; (leftNs = timeout.toNanos() - (System.nanoTime() - lastActivityNs)) > 0; ) {
      if (ended.await(leftNs, TimeUnit.NANOSECONDS)) {
        return;
      }
    }
    timedOut = true;
    server.close();
  }
}
