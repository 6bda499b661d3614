package io.reactorrdma.endpoint;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.verbs.Access;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.concurrent.BlockingQueue;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.reactivestreams.Publisher;
import org.reactivestreams.tck.PublisherVerification;
import org.reactivestreams.tck.TestEnvironment;
import org.testng.SkipException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Runs the Reactive Streams TCK on each publisher. It is written for TestNG; calling its methods
 * from JUnit keeps the guards and the leak check on.
 */
class PublishersTckTest extends EndpointFixture {
  private static final long TIMEOUT_MS = 30_000;
  private static final long NO_SIGNAL_MS = 20;

  PublishersTckTest() {
    super(Fabric.shm());
  }

  @TestFactory
  Stream<DynamicTest> completions() {
    connect();
    WorkRequest receive =
        WorkRequest.receive(server.register(1, Access.LOCAL_WRITE).block(PATIENCE), 0, 1);
    server.completions(Mono.just(receive).repeat()).subscribe();
    WorkRequest send = WorkRequest.send(client.register(1).block(PATIENCE), 0, 1);
    return verify(
        Long.MAX_VALUE - 1,
        count ->
            client.completions(Flux.<WorkRequest>generate(sink -> sink.next(send)).take(count)),
        () -> client.completions(Mono.error(new IOException("no work"))));
  }

  @TestFactory
  Stream<DynamicTest> messages() {
    connect();
    RdmaEndpoint refused = resolve(endpoints, fabric.address(1));
    failureOf(refused.connect());
    WorkRequest send = WorkRequest.send(client.register(1).block(PATIENCE), 0, 1);
    client.executeAll(Mono.just(send).repeat()).onErrorComplete().subscribe();
    return verify(1000, count -> server.messages(1).take(count), () -> refused.messages(1));
  }

  @TestFactory
  Stream<DynamicTest> events() {
    connect();
    RdmaEndpoint refused = resolve(endpoints, fabric.address(1));
    failureOf(refused.connect());
    server.close().block(PATIENCE);
    return verify(
        4, count -> client.events().skip(4 - count), () -> refused.events().ignoreElements());
  }

  @TestFactory
  Stream<DynamicTest> requests() {
    return verify(
        20,
        count ->
            endpoints
                .listen(fabric.address(0))
                .flatMapMany(
                    listener -> {
                      fabric.closeLater(() -> listener.close().block(PATIENCE));
                      Mono<?> knock =
                          endpoints.resolve(listener.localAddress()).flatMap(RdmaEndpoint::connect);
                      Flux.range(0, (int) count).flatMap(i -> knock.onErrorComplete()).subscribe();
                      return listener.requests().doOnNext(PublishersTckTest::reject).take(count);
                    }),
        () ->
            endpoints
                .listen(InetSocketAddress.createUnresolved("nowhere", 0))
                .flatMapMany(RdmaListener::requests));
  }

  @TestFactory
  Stream<DynamicTest> resolveAndConnect() {
    RdmaListener listener = listen(endpoints);
    listener
        .requests()
        .flatMap(request -> request.accept().doOnNext(this::closeLater).onErrorComplete())
        .subscribe();
    return verifyMono(
        () ->
            endpoints
                .resolve(listener.localAddress())
                .doOnNext(this::closeLater)
                .flatMap(RdmaEndpoint::connect),
        () -> resolve(endpoints, fabric.address(1)).connect());
  }

  @TestFactory
  Stream<DynamicTest> acceptAndReject() {
    RdmaListener listener = listen(endpoints);
    BlockingQueue<ConnectRequest> requests = requests(listener);
    Supplier<ConnectRequest> next =
        () -> {
          resolve(endpoints, listener.localAddress()).connect().onErrorComplete().subscribe();
          ConnectRequest request = Fabric.take(requests);
          fabric.closeLater(() -> reject(request));
          return request;
        };
    return verifyMono(
        () -> next.get().accept().doOnNext(this::closeLater),
        () -> {
          ConnectRequest request = next.get();
          return request.reject("no").then(request.reject("twice"));
        });
  }

  /** The TCK asks for an empty publisher too, which these never are. */
  private static Stream<DynamicTest> verifyMono(
      Supplier<Mono<?>> one, Supplier<Publisher<?>> failed) {
    return verify(1, count -> count == 0 ? one.get().then() : one.get(), failed);
  }

  private static Stream<DynamicTest> verify(
      long mostElements,
      java.util.function.LongFunction<Publisher<?>> publishers,
      Supplier<Publisher<?>> failed) {
    TestEnvironment environment = new TestEnvironment(TIMEOUT_MS, NO_SIGNAL_MS, NO_SIGNAL_MS);
    PublisherVerification<Object> tck =
        new PublisherVerification<>(environment, 100) {
          @Override
          public Publisher<Object> createPublisher(long count) {
            return publishers.apply(count)::subscribe;
          }

          @Override
          public Publisher<Object> createFailedPublisher() {
            return failed.get()::subscribe;
          }

          @Override
          public long maxElementsFromPublisher() {
            return mostElements;
          }
        };
    return Stream.of(PublisherVerification.class.getMethods())
        .filter(method -> method.getName().matches("(required|stochastic)_.*"))
        .sorted(Comparator.comparing(Method::getName))
        .map(method -> DynamicTest.dynamicTest(method.getName(), () -> run(tck, method)));
  }

  private static void run(PublisherVerification<Object> tck, Method rule) throws Throwable {
    tck.setUp();
    try {
      rule.invoke(tck);
    } catch (InvocationTargetException e) {
      if (!(e.getCause() instanceof SkipException)) {
        throw e.getCause();
      }
      assertThat(e.getCause())
          .as("a rule may be left out only for needing more elements than exist")
          .hasMessageContaining("required elements nr");
    }
  }

  private static void reject(ConnectRequest request) {
    request.reject("the server is not taking requests").onErrorComplete().subscribe();
  }
}
