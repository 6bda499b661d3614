package io.reactorrdma.channel.internal.move;

import io.netty.buffer.ByteBuf;
import io.netty.util.concurrent.Future;
import io.reactorrdma.channel.internal.frames.AnswerFinder;
import io.reactorrdma.channel.internal.frames.Greeting;
import io.reactorrdma.verbs.RdmaException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A client's greeting, and its wait for the answer. Owned by the loop. */
final class Greeter {
  /** The most that a server may send before its answer, while the connect waits for that. */
  private static final int MOST_EARLY_BYTES = 1 << 20;

  /** How a refusal begins in HTTP/1, in RESP and in TLS. */
  private static final String REFUSALS = "H-\u0015";

  /** Whether the user has said that the server is ours, so that nothing waits for the answer. */
  final boolean vouched;

  private final MovingStream stream;
  private final Greeting greeting;
  private final AnswerFinder finder;
  private @Nullable Future<?> timer;
  private long earlyBytes;
  private boolean refused;

  /** The socket has connected. */
  Greeter(MovingStream stream, boolean vouched) {
    this.stream = stream;
    this.vouched = vouched;
    this.greeting =
        new Greeting(
            ThreadLocalRandom.current().nextLong(),
            (InetSocketAddress) stream.socket.localAddress(),
            stream.plan.settings().bypassProxy());
    this.finder = new AnswerFinder(greeting, this::onEarly);
  }

  void greet() {
    startTimer();
    stream.outbound.send(greeting.writeTo(stream.socket.alloc().ioBuffer(Greeting.BYTES)));
  }

  /** A stranger refuses at once, so a silent server is most likely one of ours that is slow. */
  private void startTimer() {
    Duration limit = stream.plan.settings().connectTimeout();
    if (!limit.isZero()) {
      timer = stream.schedule(limit, () -> onTimeout(limit));
    }
  }

  private void onTimeout(Duration limit) {
    if (!vouched) {
      stream.fail(
          new StrangerException("has not answered it within " + limit.toMillis() + " ms", false));
    } else if (stream.inbound.inbox.isEmpty()) {
      stream.fail(
          new RdmaException(
              "%s has not answered the greeting within %d ms. With the peer THIS_LIBRARY, the server must be in mode AUTO"
                  .formatted(stream.peer(), limit.toMillis())));
    } else {
      startTimer(); // The answer may lie behind bytes that the application has not asked for.
    }
  }

  private void onEarly(ByteBuf bytes) {
    refused |= earlyBytes == 0 && REFUSALS.indexOf(bytes.getByte(bytes.readerIndex())) >= 0;
    earlyBytes += bytes.readableBytes();
    stream.inbound.inbox.addEarly(bytes);
  }

  /** Reads up to the answer's end and returns true, or reads all and returns false. */
  boolean read(ByteBuf in) throws StrangerException {
    if (finder.read(in)) {
      stop();
      return true;
    }
    if (!vouched && (refused || earlyBytes > MOST_EARLY_BYTES)) {
      throw new StrangerException("has refused it", false);
    }
    return false;
  }

  boolean hasHeardNothing() {
    return earlyBytes == 0;
  }

  /** No answer will come. */
  void giveUp() {
    stop();
    finder.giveUp();
  }

  void stop() {
    if (timer != null) {
      timer.cancel(false);
    }
  }
}
