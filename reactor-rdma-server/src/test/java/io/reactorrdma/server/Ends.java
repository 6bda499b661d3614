package io.reactorrdma.server;

import static io.reactorrdma.testing.Machine.PATIENCE;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import java.time.Duration;
import java.util.Deque;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;

/** Servers and clients that last for one test. */
final class Ends implements AfterEachCallback {
  static final RdmaServer ECHO =
      RdmaServer.create().handle((in, out) -> out.send(in.receive().retain()));

  private final Deque<Disposable> open = new ConcurrentLinkedDeque<>();

  static void eventually(ThrowingRunnable assertion) {
    Awaitility.await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .atMost(PATIENCE)
        .untilAsserted(assertion);
  }

  /** Returns a client that a busy machine does not make fall back. */
  static RdmaClient client(DisposableServer server, TransportMode mode) {
    return RdmaClient.create()
        .host(server.host())
        .port(server.port())
        .mode(mode)
        .connectTimeout(PATIENCE)
        .fallbackAfter(PATIENCE);
  }

  /** Sends text, and completes when all of it has come back. */
  static Mono<Void> echo(Connection connection, String text) {
    Mono<String> reply =
        connection
            .inbound()
            .receive()
            .asString()
            .scan(String::concat)
            .filter(text::equals)
            .next()
            .single();
    return Mono.when(reply, connection.outbound().sendString(Mono.just(text)));
  }

  <T extends Disposable> T closeLater(T resource) {
    open.push(resource);
    return resource;
  }

  DisposableServer bind(RdmaServer server) {
    DisposableServer bound = server.bindNow(PATIENCE);
    closeLater(() -> bound.disposeNow(Duration.ofSeconds(1)));
    return bound;
  }

  /** Binds a server on TCP, and at its port a listener on RDMA that answers nobody. */
  DisposableServer bindSilentOnRdma(RdmaServer server) {
    DisposableServer silent = bind(server);
    var listener = silent.channel();
    listener.eventLoop().submit(() -> listener.config().setAutoRead(false)).syncUninterruptibly();
    return bind(server.mode(TransportMode.TCP).port(silent.port()));
  }

  Connection connect(RdmaClient client) {
    Connection connection = client.connectNow(PATIENCE);
    var channel = connection.channel();
    closeLater(() -> channel.close().awaitUninterruptibly(PATIENCE.toMillis()));
    return connection;
  }

  /** Has a server echo something, and returns what carried it. */
  TransportKind roundTrip(RdmaClient client) {
    Connection connection = connect(client);
    echo(connection, "hello").block(PATIENCE);
    return TransportKind.of(connection.channel());
  }

  Queue<String> logOf(String category) {
    Logger logger = (Logger) LoggerFactory.getLogger(category);
    Queue<String> lines = new ConcurrentLinkedQueue<>();
    var appender =
        new AppenderBase<ILoggingEvent>() {
          @Override
          protected void append(ILoggingEvent event) {
            lines.add(event.getFormattedMessage());
          }
        };
    appender.start();
    logger.addAppender(appender);
    closeLater(() -> logger.detachAppender(appender));
    return lines;
  }

  Queue<String> fallbackLog() {
    return logOf("io.reactorrdma.fallback");
  }

  @Override
  public void afterEach(ExtensionContext context) {
    while (!open.isEmpty()) {
      open.pop().dispose();
    }
  }
}
