package io.reactorrdma.grpc;

import static io.reactorrdma.channel.TransportMode.AUTO;
import static io.reactorrdma.channel.TransportMode.RDMA;
import static io.reactorrdma.channel.TransportMode.TCP;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import io.grpc.ChannelCredentials;
import io.grpc.EquivalentAddressGroup;
import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.NameResolver;
import io.grpc.NameResolverProvider;
import io.grpc.NameResolverRegistry;
import io.grpc.Server;
import io.grpc.ServerCredentials;
import io.grpc.StatusOr;
import io.grpc.TlsChannelCredentials;
import io.grpc.TlsServerCredentials;
import io.grpc.stub.StreamObserver;
import io.grpc.testing.integration.Messages.Payload;
import io.grpc.testing.integration.Messages.SimpleRequest;
import io.grpc.testing.integration.Messages.SimpleResponse;
import io.grpc.testing.integration.TestServiceGrpc;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import io.netty.util.NetUtil;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RdmaGrpcTest {
  private static final SimpleRequest HELD =
      SimpleRequest.newBuilder().setFillUsername(true).build();

  private final Deque<Runnable> open = new ArrayDeque<>();
  private final BlockingQueue<Runnable> held = new LinkedBlockingQueue<>();
  private ServerCredentials serverCredentials = InsecureServerCredentials.create();
  private ChannelCredentials credentials = InsecureChannelCredentials.create();

  @AfterEach
  void closeAll() {
    open.forEach(Runnable::run);
  }

  private Server serve(String name, TransportMode mode, int port) throws IOException {
    Server server =
        RdmaGrpc.create()
            .mode(mode)
            .serverBuilder(new InetSocketAddress(NetUtil.LOCALHOST4, port), serverCredentials)
            .addService(
                new TestServiceGrpc.TestServiceImplBase() {
                  @Override
                  public void unaryCall(SimpleRequest request, StreamObserver<SimpleResponse> out) {
                    Runnable answer =
                        () -> {
                          out.onNext(
                              SimpleResponse.newBuilder()
                                  .setServerId(name)
                                  .setPayload(request.getPayload())
                                  .build());
                          out.onCompleted();
                        };
                    if (request.getFillUsername()) {
                      held.add(answer);
                    } else {
                      answer.run();
                    }
                  }
                })
            .build()
            .start();
    open.push(server::shutdownNow);
    return server;
  }

  private ManagedChannelBuilder<?> to(String target, TransportMode mode) {
    return RdmaGrpc.create().mode(mode).fallbackAfter(PATIENCE).channelBuilder(target, credentials);
  }

  private ManagedChannel build(ManagedChannelBuilder<?> builder) {
    ManagedChannel channel = builder.build();
    open.push(channel::shutdownNow);
    return channel;
  }

  private ManagedChannel dial(Server server, TransportMode mode) {
    return build(to("127.0.0.1:" + server.getPort(), mode));
  }

  private static String call(ManagedChannel channel) {
    return TestServiceGrpc.newBlockingStub(channel)
        .withDeadlineAfter(PATIENCE)
        .unaryCall(SimpleRequest.getDefaultInstance())
        .getServerId();
  }

  private void useTls() throws Exception {
    X509Bundle keys =
        new CertificateBuilder()
            .subject("CN=test")
            .addSanIpAddress("127.0.0.1")
            .setIsCertificateAuthority(true)
            .buildSelfSigned();
    serverCredentials =
        TlsServerCredentials.newBuilder()
            .keyManager(keys.toKeyManagerFactory().getKeyManagers())
            .build();
    credentials = TlsChannelCredentials.newBuilder().trustManager(keys.toTrustManager()).build();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void oneServerAnswersOnBothTransportsAtOnePort(boolean tls) throws Exception {
    if (tls) {
      useTls();
    }
    Server server = serve("both", AUTO, 0);
    byte[] bytes = new byte[3 << 20];
    new Random(1).nextBytes(bytes);
    SimpleRequest large =
        SimpleRequest.newBuilder()
            .setPayload(Payload.newBuilder().setBody(ByteString.copyFrom(bytes)))
            .build();

    for (TransportMode mode : TransportMode.values()) {
      assertThat(TestServiceGrpc.newBlockingStub(dial(server, mode)).unaryCall(large).getPayload())
          .isEqualTo(large.getPayload());
    }
  }

  @Test
  void theDefaultModeNeverUsesTcp() throws IOException {
    assertThatThrownBy(() -> call(dial(serve("tcp", TCP, 0), RDMA)))
        .hasMessageContaining("UNAVAILABLE")
        .hasStackTraceContaining("no RDMA server");
    assertThatThrownBy(() -> call(dial(serve("rdma", RDMA, 0), TCP)))
        .hasMessageContaining("UNAVAILABLE");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBusyChannelMovesWhileACallIsRunning(boolean tls) throws Exception {
    if (tls) {
      useTls();
    }
    Server server = serve("both", AUTO, 0);
    ManagedChannel channel = dial(server, AUTO);
    var running = TestServiceGrpc.newFutureStub(channel).unaryCall(HELD);
    Runnable answer = held.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    ResourceTracker shm = ((VerbsProvider) RdmaProvider.shm()).tracker();
    await().atMost(PATIENCE).until(() -> shm.pinnedBytes() == 0);

    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> {
              assertThat(Stream.generate(() -> call(channel)).limit(50)).containsOnly("both");
              assertThat(shm.pinnedBytes()).isPositive();
            });
    assertThat(call(channel)).isEqualTo("both");
    answer.run();
    assertThat(running.get(PATIENCE.toSeconds(), TimeUnit.SECONDS).getServerId()).isEqualTo("both");
  }

  @Test
  void aGracefulStopAnswersWhatHasBegunAndDeadlinesHold() throws Exception {
    Server server = serve("both", AUTO, 0);
    ManagedChannel channel =
        build(to("127.0.0.1:" + server.getPort(), RDMA).keepAliveTime(10, TimeUnit.SECONDS));
    var running = TestServiceGrpc.newFutureStub(channel).unaryCall(HELD);
    Runnable answer = held.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    assertThatThrownBy(
            () ->
                TestServiceGrpc.newBlockingStub(channel)
                    .withDeadlineAfter(Duration.ofMillis(50))
                    .unaryCall(HELD))
        .hasMessageContaining("DEADLINE_EXCEEDED");

    int port = server.getPort();
    server.shutdown();
    assertThatThrownBy(() -> call(build(to("127.0.0.1:" + port, AUTO))))
        .hasMessageContaining("UNAVAILABLE");
    answer.run();
    assertThat(running.get(PATIENCE.toSeconds(), TimeUnit.SECONDS).getServerId()).isEqualTo("both");
    assertThat(server.awaitTermination(PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
  }

  @Test
  void aResolversAddressesAreBalancedWhateverEachHas() throws IOException {
    List<EquivalentAddressGroup> addresses =
        Stream.of(serve("rdma", RDMA, 0), serve("tcp", TCP, 0))
            .map(server -> new EquivalentAddressGroup(server.getListenSockets().get(0)))
            .toList();
    NameResolverProvider provider =
        new NameResolverProvider() {
          @Override
          protected boolean isAvailable() {
            return true;
          }

          @Override
          protected int priority() {
            return 0;
          }

          @Override
          public String getDefaultScheme() {
            return "fleet";
          }

          @Override
          public NameResolver newNameResolver(URI target, NameResolver.Args arguments) {
            return new NameResolver() {
              @Override
              public String getServiceAuthority() {
                return "fleet";
              }

              @Override
              public void start(Listener2 listener) {
                listener.onResult(
                    ResolutionResult.newBuilder()
                        .setAddressesOrError(StatusOr.fromValue(addresses))
                        .build());
              }

              @Override
              public void shutdown() {}
            };
          }
        };
    NameResolverRegistry.getDefaultRegistry().register(provider);
    open.push(() -> NameResolverRegistry.getDefaultRegistry().deregister(provider));
    ManagedChannel channel =
        build(to("fleet:///prices", AUTO).defaultLoadBalancingPolicy("round_robin"));

    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () ->
                assertThat(List.of(call(channel), call(channel)))
                    .containsExactlyInAnyOrder("rdma", "tcp"));
  }
}
