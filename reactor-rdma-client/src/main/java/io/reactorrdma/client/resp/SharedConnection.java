package io.reactorrdma.client.resp;

import io.netty.channel.Channel;
import io.reactorrdma.client.resp.internal.Call;
import io.reactorrdma.client.resp.internal.CallBuffers;
import io.reactorrdma.client.resp.internal.Pushes;
import io.reactorrdma.client.resp.internal.Settings;
import io.reactorrdma.client.resp.internal.WaitingLine;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * The connection for commands, which all callers share. It is opened when there is work, and again
 * after it is lost. Thread-safe.
 */
final class SharedConnection implements Dialer.User {
  private final Settings settings;
  private final Pushes pushes;
  private final Dialer dialer;
  private final WaitingLine<Call> waiting;
  private final AtomicReference<@Nullable RespConnection> current = new AtomicReference<>();

  /** The connection that took the last command, not counting a {@code WAIT}. */
  private volatile @Nullable RespConnection lastCarrier;

  /** When a connection last replaced one that had carried commands, if any has. */
  private volatile @Nullable Long replacedNs;

  SharedConnection(Settings settings, Home home, Pushes pushes) {
    this.settings = settings;
    this.pushes = pushes;
    this.dialer = home.dialerFor(this);
    this.waiting = new WaitingLine<>(settings, this::whyWaiting);
  }

  /** Returns a Mono that sends a command for each subscription. */
  Mono<RespValue> call(byte[][] words, @Nullable CallBuffers buffers) {
    return Mono.create(
        sink -> {
          Call call = new Call(words, buffers, settings.timeout().toNanos(), sink);
          sink.onCancel(call);
          if (waiting.join(call)) {
            RespConnection connection = current.get();
            if (connection != null) {
              connection.wake();
            } else {
              dialer.dial();
            }
          }
        });
  }

  Optional<Channel> channel() {
    return Optional.ofNullable(current.get()).map(open -> open.channel).filter(Channel::isActive);
  }

  boolean wasReplacedSince(long timeNs) {
    Long lastNs = replacedNs;
    return lastNs != null && lastNs - timeNs > 0;
  }

  void dispose() {
    dialer.stop();
    waiting.dispose();
  }

  boolean isDisposed() {
    return waiting.isDisposed();
  }

  private String whyWaiting() {
    return current.get() != null ? "the server is not reading" : dialer.whyUnconnected();
  }

  @Override
  public int missingConnections() {
    return current.get() == null && waiting.size() > 0 ? 1 : 0;
  }

  @Override
  public RespConnection newConnection(Channel channel) {
    return new CommandConnection(channel);
  }

  @Override
  public void onGiveUp(Throwable cause) {
    waiting.failAll(cause);
  }

  private final class CommandConnection extends RespConnection {
    CommandConnection(Channel channel) {
      super(SharedConnection.this.settings, channel);
    }

    @Override
    void onOpen() {
      if (takesCalls()) {
        replacedNs = lastCarrier == null ? null : System.nanoTime();
        current.set(this);
        wake();
      }
    }

    /** Only the connection in use takes calls, and one that it has taken goes to no other. */
    @Override
    boolean writeNext() {
      for (Call call;
          equals(current.get()) && !isRetired() && (call = waiting.pollToSend()) != null; ) {
        if (hasLostItsWrites(call)) {
          WaitingLine.refuse(call, lostWrites());
        } else if (call.claim()) {
          if (!equals(lastCarrier)) {
            lastCarrier = this;
          }
          write(call);
          return true;
        }
        waiting.countAnswered(1);
      }
      return false;
    }

    /** On a new connection, a {@code WAIT} would report success for writes that it never saw. */
    private boolean hasLostItsWrites(Call call) {
      return replacedNs != null
          && (call.is("WAIT") || call.is("WAITAOF"))
          && (wasReplacedSince(call.startedNs) || !equals(lastCarrier));
    }

    private static IOException lostWrites() {
      return new IOException(
          "WAIT was not sent: the connection that carried the earlier writes has closed, and WAIT"
              + " knows only those of its own. Repeat the writes, and then WAIT");
    }

    @Override
    boolean consume(RespValue value, @Nullable RespProtocolException tooLarge) {
      return pushes.consume(value, tooLarge);
    }

    @Override
    void onReply(Call call, RespValue reply) {
      waiting.countAnswered(1);
    }

    @Override
    void onRetired() {
      if (current.compareAndSet(this, null)) {
        dialer.dial();
      }
    }

    @Override
    void onLost(ConnectionLostException error) {
      if (isStarted()) {
        waiting.countAnswered(unanswered());
      }
      onRetired();
    }
  }
}
