package io.reactorrdma.client.resp;

import io.netty.channel.Channel;
import io.reactorrdma.client.resp.internal.Settings;
import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.internal.HandshakeErrors;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.netty.Connection;

/** Opens a connection, and logs in and selects the database on it before any caller's command. */
final class Handshake {
  private Handshake() {}

  /**
   * Connects, and gives a handler that is ready. Subscribe once. An error or a cancel closes the
   * connection, even if its handler has been signalled.
   */
  static Mono<RespConnection> connect(
      Mono<? extends Connection> connector,
      Settings settings,
      Function<Channel, RespConnection> handlers) {
    String late = "No connection within " + settings.timeout().toMillis() + " ms";
    CompletableFuture<Channel> opened = new CompletableFuture<>();
    Mono<RespConnection> attempt =
        connector
            .doOnNext(connection -> opened.complete(connection.channel()))
            .single()
            .flatMap(connection -> start(connection, settings, handlers))
            .timeout(
                settings.timeout(),
                Mono.error(() -> new TimeoutException(late)),
                LibrarySchedulers.PARALLEL);
    // Not a discard hook, which Reactor skips when a value races with a cancel or a timeout.
    Runnable giveUp = () -> opened.thenAccept(Channel::close);
    return Mono.<RespConnection>create(sink -> subscribe(attempt, sink))
        .doOnError(error -> giveUp.run())
        .doOnCancel(giveUp);
  }

  /** Reactor throws an Error instead of signalling it, and the dialer would then wait for ever. */
  private static void subscribe(Mono<RespConnection> attempt, MonoSink<RespConnection> sink) {
    try {
      sink.onCancel(attempt.subscribe(sink::success, sink::error));
    } catch (Throwable fatal) {
      sink.error(fatal);
    }
  }

  private static Mono<RespConnection> start(
      Connection connection, Settings settings, Function<Channel, RespConnection> handlers) {
    RespConnection opened = handlers.apply(connection.channel());
    connection.markPersistent(false).addHandlerLast("resp", opened);
    return run(opened, settings)
        .then(Mono.defer(opened::finishHandshake))
        .onErrorMap(ConnectionLostException.class, Handshake::lostWhileConnecting)
        .thenReturn(opened);
  }

  /** No caller's command was sent, so this must not say that one may have run. */
  private static IOException lostWhileConnecting(ConnectionLostException lost) {
    Throwable cause = lost.getCause();
    return new IOException(
        "The connection closed during the handshake"
            + (cause == null ? "" : ": " + Text.reason(cause)),
        cause);
  }

  private static Mono<Void> run(RespConnection handler, Settings settings) {
    List<Object> hello = new ArrayList<>(List.of(settings.version().number()));
    if (settings.password() != null) {
      hello.addAll(List.of("AUTH", settings.user(), settings.password()));
    }
    if (settings.name() != null) {
      hello.addAll(List.of("SETNAME", settings.name()));
    }
    return handler
        .call("HELLO", hello.toArray())
        .then()
        .onErrorResume(Handshake::meansNoHello, error -> withoutHello(handler, settings))
        .then(settings.database() == 0 ? Mono.empty() : handler.call("SELECT", settings.database()))
        .then();
  }

  /** Tells whether trying again would only get the same refusal, as with a wrong password. */
  static boolean isFinal(Throwable error) {
    return error instanceof RespException refusal && !HandshakeErrors.isTemporary(refusal);
  }

  private static boolean meansNoHello(Throwable error) {
    return error instanceof RespException refusal && HandshakeErrors.meansResp2Only(refusal);
  }

  private static Mono<Void> withoutHello(RespConnection handler, Settings settings) {
    Mono<?> steps = Mono.empty();
    if (settings.password() != null) {
      steps =
          settings.user().equals("default")
              ? handler.call("AUTH", settings.password())
              : handler.call("AUTH", settings.user(), settings.password());
    }
    if (settings.name() != null) {
      steps = steps.then(handler.call("CLIENT", "SETNAME", settings.name()));
    }
    return steps.then();
  }
}
