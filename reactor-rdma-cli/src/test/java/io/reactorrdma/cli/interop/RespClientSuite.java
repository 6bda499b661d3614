package io.reactorrdma.cli.interop;

import static io.reactorrdma.resp.RespValue.bulk;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.client.resp.Message;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.RespVersion;
import io.reactorrdma.testing.Machine;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

/** What our client must do with any server, over any transport. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class RespClientSuite {
  static final String PASSWORD = "sesame";

  private ServerProcess server;
  private Disposable.Composite clients = Disposables.composite();

  /** Starts the server, with {@link #PASSWORD}, on this port. */
  abstract ServerProcess start(int port);

  abstract RespClient.Builder transport(int port);

  @BeforeAll
  void startServer() {
    server = start(Machine.freePort());
  }

  @AfterEach
  void disposeClients() {
    clients.dispose();
    clients = Disposables.composite();
  }

  @AfterAll
  void stopServer() {
    server.close();
  }

  @ParameterizedTest
  @EnumSource
  void repliesArriveWithTheirTypesAndErrorsAsExceptions(RespVersion version) {
    RespClient client = client(builder().version(version).database(version.number()).name("suite"));
    assertThat(client.set("text", "żółw").then(client.get("text")).block(PATIENCE))
        .isEqualTo("żółw");
    assertThat(client.get("absent").blockOptional(PATIENCE)).isEmpty();
    RespValue hash =
        client.call("HSET", "hash", "f", 1.5).then(client.call("HGETALL", "hash")).block(PATIENCE);
    assertThat(hash.asMap()).isEqualTo(Map.of("f", bulk("1.5")));
    assertThat(hash instanceof RespValue.MapValue).isEqualTo(version == RespVersion.RESP3);
    assertThatExceptionOfType(RespException.class)
        .isThrownBy(() -> client.get("hash").block(PATIENCE))
        .matches(error -> error.code().equals("WRONGTYPE"));
    assertThat(client.call("CLIENT", "INFO").block(PATIENCE).asString())
        .contains(" name=suite ", " db=" + version.number() + " ");
  }

  @Test
  void aWrongPasswordFailsWithTheServersWords() {
    assertThatExceptionOfType(RespException.class)
        .isThrownBy(() -> client(builder().password("wrong")).get("k").block(PATIENCE))
        .withMessageStartingWith("WRONGPASS");
  }

  @Test
  void aValueOfManyWindowsArrivesIntact() {
    byte[] value = new byte[3_000_001];
    new Random(1).nextBytes(value);
    RespClient client = client(builder());
    assertThat(
            client.set("large", value).then(client.call("GET", "large")).block(PATIENCE).asBytes())
        .isEqualTo(value);
  }

  @Test
  void callersOnManyThreadsEachGetTheirOwnReplyWhileOthersCancel() {
    RespClient client = client(builder());
    Flux<Boolean> matches =
        Flux.range(0, 8)
            .flatMap(
                thread ->
                    Flux.range(1000 * thread, 100)
                        .doOnNext(i -> client.call("ECHO", "cancelled").subscribe().dispose())
                        .flatMap(i -> client.call("ECHO", i).map(reply -> reply.asLong() == i))
                        .subscribeOn(Schedulers.boundedElastic()));
    assertThat(matches.collectList().block(PATIENCE)).hasSize(800).containsOnly(true);
  }

  @ParameterizedTest
  @EnumSource
  void subscribersToAChannelAndAPatternEachGetEveryMessageInOrder(RespVersion version)
      throws Exception {
    RespClient client = client(builder().version(version));
    String channel = "news." + version;
    Semaphore subscribed = new Semaphore(0);
    List<CompletableFuture<List<Long>>> received =
        List.of(
            numbers(client.subscribe(channel, subscribed::release), 50),
            numbers(client.subscribe(channel, subscribed::release), 100),
            numbers(client.psubscribe("n*." + version, subscribed::release), 100));
    assertThat(subscribed.tryAcquire(3, PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
    Flux.range(0, 100).flatMap(i -> client.publish(channel, i), 100).blockLast(PATIENCE);
    for (CompletableFuture<List<Long>> numbers : received) {
      assertThat(numbers.get(PATIENCE.toSeconds(), TimeUnit.SECONDS))
          .isSorted()
          .doesNotHaveDuplicates()
          .startsWith(0L);
    }
  }

  @Test
  void afterTheServerRestartsCommandsAndSubscriptionsGoOn() throws InterruptedException {
    RespClient client = client(builder());
    Semaphore subscribed = new Semaphore(0);
    CompletableFuture<List<Long>> received =
        numbers(client.subscribe("lasting", subscribed::release), 1);
    client.set("k", "before").block(PATIENCE);
    assertThat(subscribed.tryAcquire(PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
    server.close();
    server = start(server.port());
    assertThat(subscribed.tryAcquire(PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
    assertThat(client.publish("lasting", 7).block(PATIENCE)).isEqualTo(1);
    assertThat(received).succeedsWithin(PATIENCE).isEqualTo(List.of(7L));
  }

  private RespClient.Builder builder() {
    return transport(server.port()).password(PASSWORD).timeout(PATIENCE);
  }

  private RespClient client(RespClient.Builder builder) {
    RespClient client = builder.build();
    clients.add(client);
    return client;
  }

  private static CompletableFuture<List<Long>> numbers(Flux<Message> messages, int count) {
    return messages.map(message -> message.payload().asLong()).take(count).collectList().toFuture();
  }
}
