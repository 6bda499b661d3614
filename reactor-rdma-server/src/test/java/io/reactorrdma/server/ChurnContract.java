package io.reactorrdma.server;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.testing.Child;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.SignalType;
import reactor.core.scheduler.Schedulers;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;

/** Many busy connections that are driven, and ended, from every place at once. */
abstract class ChurnContract {
  private static final int DEPTH = 400;
  private static final RdmaSettings SMALL =
      RdmaSettings.defaults()
          .withWindowMemory(2048)
          .withConnectTimeout(PATIENCE)
          .withDeadPeerTimeout(PATIENCE);

  private final Queue<String> findings = new ConcurrentLinkedQueue<>();
  private final Queue<Connection> served = new ConcurrentLinkedQueue<>();
  private final AtomicInteger accepted = new AtomicInteger();
  private final AtomicInteger ends = new AtomicInteger();
  private final AtomicLong echoed = new AtomicLong();
  private volatile boolean closeOthers;
  private DisposableServer server;

  abstract String host();

  abstract RdmaProvider provider();

  private Map<ResourceTracker.Kind, Integer> handles() {
    return ((VerbsProvider) provider()).tracker().snapshot();
  }

  @BeforeEach
  void startEcho() {
    server =
        RdmaServer.create()
            .host(host())
            .settings(unused -> SMALL)
            .doOnConnection(this::echo)
            .bindNow(PATIENCE);
  }

  private void echo(Connection connection) {
    served.add(connection);
    accepted.incrementAndGet();
    AtomicBoolean over = new AtomicBoolean();
    AtomicBoolean inside = new AtomicBoolean();
    Runnable end =
        () -> {
          if (over.getAndSet(true)) {
            findings.add("a second terminal signal");
          }
          if (inside.get()) {
            findings.add("the server's end inside its onNext");
          }
          ends.incrementAndGet();
        };
    connection
        .inbound()
        .receive()
        .subscribe(
            bytes -> {
              echoed.incrementAndGet();
              connection.channel().writeAndFlush(bytes.retain());
              Connection other = closeOthers ? served.poll() : null;
              if (other != null) {
                inside.set(true);
                other.dispose();
                if (other.channel().hashCode() % 2 == 0) {
                  connection.dispose();
                }
                inside.set(false);
              }
            },
            error -> end.run(),
            end);
  }

  @AfterEach
  void nothingIsLeft() {
    server.disposeNow(PATIENCE);
    await().atMost(PATIENCE).untilAsserted(() -> assertThat(handles()).isEmpty());
    assertThat(findings).isEmpty();
  }

  private static List<Connection> connect(String host, int port, int count) {
    RdmaClient client = RdmaClient.create().host(host).port(port).settings(unused -> SMALL);
    return Flux.range(0, count)
        .<Connection>flatMap(i -> client.connect(), 10)
        .collectList()
        .block(PATIENCE);
  }

  @Test
  void signalsNeverNestOrReorderWhoeverRequestsWritesCancelsAndCloses() {
    List<Pipeliner> all = new ArrayList<>();
    for (Connection connection : connect(host(), server.port(), 100)) {
      all.add(new Pipeliner(connection, all.size()));
    }

    all.forEach(each -> each.connection.inbound().receive().subscribe(each));

    for (Pipeliner each : all) {
      assertThat(each.ended).succeedsWithin(PATIENCE);
      assertThat(each.received).hasValueGreaterThanOrEqualTo(2 * DEPTH);
      each.connection.dispose();
    }
    await().atMost(PATIENCE).until(() -> ends.get() == 100);
  }

  /** Keeps 400 one-byte messages in flight. Its number decides where it acts, and how it ends. */
  private final class Pipeliner extends BaseSubscriber<ByteBuf> {
    final Connection connection;
    final CompletableFuture<SignalType> ended = new CompletableFuture<>();
    private final int number;
    private final AtomicBoolean inside = new AtomicBoolean();
    private final Executor where;
    private final AtomicInteger received = new AtomicInteger();
    private int sent;

    Pipeliner(Connection connection, int number) {
      this.connection = connection;
      this.number = number;
      this.where = number % 2 == 0 ? Runnable::run : Schedulers.single()::schedule;
    }

    private void send(int count) {
      for (int i = 0; i < count; i++) {
        connection.channel().write(Unpooled.wrappedBuffer(new byte[] {(byte) sent++}));
        if (i % 64 == 0) {
          connection.channel().flush();
        }
      }
      connection.channel().flush();
      request(1);
    }

    @Override
    protected void hookOnSubscribe(Subscription subscription) {
      (number % 2 == 0 ? connection.channel().eventLoop() : where).execute(() -> send(DEPTH));
    }

    @Override
    protected void hookOnNext(ByteBuf bytes) {
      if (inside.getAndSet(true)) {
        findings.add("one onNext inside another");
      }
      int count = bytes.readableBytes();
      while (bytes.isReadable()) {
        if (bytes.readByte() != (byte) received.getAndIncrement()) {
          findings.add("bytes out of order");
        }
      }
      if (received.get() < 2 * DEPTH) {
        where.execute(() -> send(count));
      } else if (number % 4 < 2) {
        where.execute(this::cancel);
      } else {
        where.execute(connection::dispose);
        where.execute(this::requestUnbounded);
      }
      inside.set(false);
    }

    @Override
    protected void hookOnError(Throwable error) {
      findings.add("an error: " + error);
    }

    @Override
    protected void hookFinally(SignalType type) {
      if (type != SignalType.CANCEL && inside.get()) {
        findings.add(type + " inside onNext");
      }
      ended.complete(type);
    }
  }

  /** Fifty clients that echo the echo for ever. */
  static final class BusyClients {
    private BusyClients() {}

    static void start(String host, int port) {
      for (Connection connection : connect(host, port, 50)) {
        connection
            .outbound()
            .send(
                connection.inbound().receive().retain().startWith(Unpooled.buffer().writeZero(100)))
            .then()
            .onErrorComplete()
            .subscribe();
      }
    }

    public static void main(String[] arguments) throws IOException {
      start(arguments[0], Integer.parseInt(arguments[1]));
      int unused = System.in.read();
    }
  }

  private void awaitBusy(int connections) {
    await().atMost(PATIENCE).until(() -> accepted.get() == connections);
    long before = echoed.get();
    await().atMost(PATIENCE).until(() -> echoed.get() > before + 200);
  }

  private void awaitEnds(int connections, Map<ResourceTracker.Kind, Integer> baseline) {
    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> {
              assertThat(ends).hasValue(connections);
              assertThat(handles()).isEqualTo(baseline);
            });
  }

  @Test
  @Tag("full")
  void fiftyBusyClientsKilledAtOnceEachEndOnceTimeAfterTime() {
    Map<ResourceTracker.Kind, Integer> baseline = handles();

    for (int round = 1; round <= 2; round++) {
      try (Child clients =
          Child.java(
              List.of("-Dio.netty.leakDetection.level=disabled"),
              BusyClients.class,
              host(),
              "" + server.port())) {
        awaitBusy(50 * round);
      }

      awaitEnds(50 * round, baseline);
    }
  }

  @Test
  void fiftyBusyConnectionsClosedFromOneAnothersHandlersEachEndOnce() {
    Map<ResourceTracker.Kind, Integer> baseline = handles();
    BusyClients.start(host(), server.port());
    awaitBusy(50);

    closeOthers = true;

    awaitEnds(50, baseline);
  }
}
