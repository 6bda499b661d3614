package io.reactorrdma.endpoint.internal;

import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.RdmaException;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/**
 * Tells an endpoint's subscribers of its set-up, its handshake and its close. Owned by the
 * endpoint's loop, but any thread may call the methods that return something.
 */
public final class Lifecycle {
  private static final int REMEMBERED_EVENTS = 16;

  private final RcConnection connection;
  private final Signals signals;
  private final Runnable onUserClose;
  private final Sinks.Many<CmEvent> events =
      Sinks.unsafe().many().replay().limit(REMEMBERED_EVENTS);
  private final CompletableFuture<Void> ready = new CompletableFuture<>();
  private final CompletableFuture<Void> established = new CompletableFuture<>();
  private final CompletableFuture<Void> closed = new CompletableFuture<>();
  private volatile byte[] acceptData = {};

  /** {@code onUserClose} runs on the loop, at each {@link #release}. */
  public Lifecycle(RcConnection connection, Runnable onUserClose) {
    this.connection = connection;
    this.signals = Signals.on(connection.loop());
    this.onUserClose = onUserClose;
  }

  /** Completes {@code result} once the endpoint is ready. Cancelling it closes the endpoint. */
  public <T> void whenReady(T endpoint, CompletableFuture<T> result) {
    ready.whenComplete(
        (unused, failure) -> {
          if (failure == null) {
            result.complete(endpoint);
          } else {
            result.completeExceptionally(failure);
          }
        });
    result.whenComplete(
        (unused, failure) -> {
          if (failure != null) {
            release();
          }
        });
  }

  /** Returns a publisher that connects or accepts, and then emits {@code endpoint}. */
  public <T> Mono<T> handshake(T endpoint, byte[] privateData, int limit) {
    byte[] data = checkedCopy(privateData, limit);
    return Handoff.of(
        signals,
        () -> Handoff.onLoop(connection.loop(), result -> shakeHands(endpoint, data, result)),
        result -> release());
  }

  public static byte[] checkedCopy(byte[] privateData, int limit) {
    if (privateData.length > limit) {
      throw new IllegalArgumentException(
          "Private data can have at most %d bytes here, not %d"
              .formatted(limit, privateData.length));
    }
    return privateData.clone();
  }

  private <T> void shakeHands(T endpoint, byte[] privateData, CompletableFuture<T> result) {
    if (!connection.handshake(privateData) && !connection.isEnding()) {
      result.completeExceptionally(new IllegalStateException("An endpoint connects only once"));
      return;
    }
    established.whenComplete(
        (unused, failure) -> {
          if (failure != null) {
            release().thenRun(() -> result.completeExceptionally(failure));
          } else if (connection.isEnding()) {
            result.completeExceptionally(new RdmaException("The connection is closed"));
          } else {
            result.complete(endpoint);
          }
        });
  }

  public Flux<CmEvent> events() {
    return events
        .asFlux()
        .hide()
        .publishOn(Schedulers.fromExecutor(signals::emit), REMEMBERED_EVENTS);
  }

  public byte[] acceptData() {
    return acceptData.clone();
  }

  /** Ends the connection, and completes when its memory has been freed too. */
  public CompletableFuture<?> release() {
    Loops.offer(
        connection.loop(),
        () -> {
          connection.end(null);
          onUserClose.run();
        });
    return closed.thenCompose(unused -> connection.registrar().closeLeases());
  }

  public void onEvent(CmEvent event) {
    events.tryEmitNext(event);
  }

  public void onReady() {
    ready.complete(null);
  }

  public void onEstablished(CmEvent event) {
    acceptData = event.privateData();
    if (!connection.isEnding()) { // Otherwise the first post failed, and the close will say why.
      established.complete(null);
    }
  }

  public void onClosed(@Nullable IOException cause) {
    if (cause == null) {
      events.tryEmitComplete();
    } else {
      events.tryEmitError(cause);
    }
    IOException failure = cause == null ? new RdmaException("The endpoint is closed") : cause;
    closed.complete(null);
    ready.completeExceptionally(failure);
    established.completeExceptionally(failure);
  }
}
