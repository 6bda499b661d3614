package io.reactorrdma.client.resp;

import io.netty.channel.Channel;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * A connection that many callers share. It is opened when there is work, and again after it is
 * lost. Thread-safe.
 */
final class SharedConnection implements CommandHandler.Owner, Dialer.User {
  /** What differs between the connection for commands and the one for subscriptions. */
  interface Listener {
    /** Takes a value that answers no command, or returns false. Called on the event loop. */
    boolean consume(RespValue value);

    /** As {@link CommandHandler.Owner#consumeOversized}. */
    boolean consumeOversized(RespValue head, RespProtocolException error);

    /** Tells whether to stay connected even with no call waiting. Takes no lock. */
    default boolean wantsConnection() {
      return false;
    }

    default void onReady(CommandHandler handler) {}

    /** Reports that connecting failed, and will not be tried again until there is new work. */
    default void onGiveUp(Throwable cause) {}
  }

  private final Settings settings;
  private final Listener listener;
  private final Dialer dialer;
  private final WaitingLine<Call> waiting;
  private final AtomicReference<@Nullable CommandHandler> handler = new AtomicReference<>();

  /** The connection that took the last command, not counting a {@code WAIT}. */
  private volatile @Nullable CommandHandler lastCarrier;

  /** When a connection last replaced one that had carried commands, if any has. */
  private volatile @Nullable Long replacedNs;

  SharedConnection(Settings settings, Addresses addresses, Home home, Listener listener) {
    this.settings = settings;
    this.listener = listener;
    this.dialer = new Dialer(settings, addresses, home, this);
    this.waiting = new WaitingLine<>(settings, this::whyWaiting);
  }

  /** Returns a Mono that sends a command for each subscription. */
  Mono<RespValue> call(byte[][] words, @Nullable CallBuffers buffers) {
    return Mono.create(
        sink -> {
          Call call = new Call(words, buffers, settings.timeout(), sink);
          sink.onCancel(call);
          if (waiting.join(call)) {
            CommandHandler current = handler.get();
            if (current != null) {
              current.wake();
            } else {
              dialer.dial();
            }
          }
        });
  }

  void connectIfNeeded() {
    dialer.dial();
  }

  Optional<Channel> channel() {
    return Optional.ofNullable(handler.get())
        .map(CommandHandler::channel)
        .filter(Channel::isActive);
  }

  boolean wasReplacedSince(long timeNs) {
    Long lastNs = replacedNs;
    return lastNs != null && lastNs - timeNs > 0;
  }

  void dispose() {
    dialer.stop().forEach(CommandHandler::close);
    waiting.dispose();
  }

  boolean isDisposed() {
    return waiting.isDisposed();
  }

  private String whyWaiting() {
    return handler.get() != null ? "the server is not reading" : dialer.whyUnconnected();
  }

  @Override
  public int missingConnections() {
    return handler.get() == null && (waiting.size() > 0 || listener.wantsConnection()) ? 1 : 0;
  }

  @Override
  public CommandHandler.Owner newOwner() {
    return this;
  }

  @Override
  public void onGiveUp(Throwable cause) {
    listener.onGiveUp(cause);
    waiting.failAll(cause);
  }

  @Override
  public void onOpen(CommandHandler opened) {
    if (opened.takesCalls()) {
      replacedNs = lastCarrier == null ? null : System.nanoTime();
      opened.timeCalls();
      handler.set(opened);
      listener.onReady(opened);
      opened.wake();
    }
  }

  /** Hands the next call to a handler, if that is the one in use. It is never handed out again. */
  @Override
  public @Nullable Call take(CommandHandler taker) {
    for (Call call; taker.equals(handler.get()) && (call = waiting.pollToSend()) != null; ) {
      if (hasLostItsWrites(call, taker)) {
        WaitingLine.refuse(call, lostWrites());
      } else if (call.claim()) {
        if (!taker.equals(lastCarrier)) {
          lastCarrier = taker;
        }
        return call;
      }
      waiting.countUnanswered(-1);
    }
    return null;
  }

  /** On a new connection, a {@code WAIT} would report success for writes that it never saw. */
  private boolean hasLostItsWrites(Call call, CommandHandler taker) {
    return replacedNs != null
        && call.isWait()
        && (wasReplacedSince(call.startedNs) || !taker.equals(lastCarrier));
  }

  private static IOException lostWrites() {
    return new IOException(
        "WAIT was not sent: the connection that carried the earlier writes has closed, and WAIT"
            + " knows only those of its own. Repeat the writes, and then WAIT");
  }

  @Override
  public boolean consume(RespValue value) {
    return listener.consume(value);
  }

  @Override
  public boolean consumeOversized(RespValue head, RespProtocolException error) {
    return listener.consumeOversized(head, error);
  }

  @Override
  public void countOwnCall() {
    waiting.countUnanswered(1);
  }

  @Override
  public void onReply(RespValue reply) {
    waiting.countUnanswered(-1);
  }

  @Override
  public void onRetired(CommandHandler retired) {
    if (handler.compareAndSet(retired, null)) {
      dialer.dial();
    }
  }

  @Override
  public void onLost(CommandHandler lost, int unansweredCalls) {
    waiting.countUnanswered(-unansweredCalls);
    onRetired(lost);
  }
}
