package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.on;
import static io.reactorrdma.fixtures.Fabric.take;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.DuplexChannel;
import io.reactorrdma.channel.internal.frames.Greeting;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.tcp.TcpClient;
import reactor.netty.tcp.TcpServer;

/** Mode AUTO beside programs that are not ours, that break the protocol, or that sit in between. */
class StrangersTest extends MovesFixture {
  private static final RdmaLoopResources TCP = RdmaLoopResources.create().mode(TransportMode.TCP);

  StrangersTest() {
    super(Fabric.shm());
  }

  private Socket socketTo(InetSocketAddress address) throws IOException {
    return patient(new Socket(address.getAddress(), address.getPort()));
  }

  private Socket patient(Socket socket) throws IOException {
    socket.setSoTimeout((int) PATIENCE.toMillis());
    return fabric.closeLater(socket);
  }

  private ServerSocket plainListener() throws IOException {
    return fabric.closeLater(new ServerSocket(0, 8, fabric.address(0).getAddress()));
  }

  private static byte[] greetingOf(Socket socket) {
    Greeting greeting = new Greeting(7, (InetSocketAddress) socket.getLocalSocketAddress(), false);
    return ByteBufUtil.getBytes(greeting.writeTo(Unpooled.buffer()));
  }

  private Socket greeted(InetSocketAddress address) throws IOException {
    Socket socket = socketTo(address);
    socket.getOutputStream().write(greetingOf(socket));
    assertThat(socket.getInputStream().readNBytes(16)).hasSize(16);
    server = take(accepted);
    return socket;
  }

  private ChannelFuture connect(PeerKind peer, InetSocketAddress address) {
    client = new Side();
    ChannelFuture connect = clientOf(peer, settings, client).connect(address);
    closeLater(connect.channel());
    return connect;
  }

  @Test
  void anotherLibrarysHttpServerRunsNoHandlerForAGreeting() throws IOException {
    AtomicInteger requests = new AtomicInteger();
    HttpServer stranger = HttpServer.create(fabric.address(0), 8);
    stranger.createContext(
        "/",
        exchange -> {
          requests.incrementAndGet();
          exchange.sendResponseHeaders(204, -1);
          exchange.close();
        });
    stranger.start();
    fabric.closeLater(() -> stranger.stop(0));

    ConnectionProvider pool = ConnectionProvider.create("stranger");
    fabric.closeLater(pool::dispose);
    HttpClient http =
        HttpClient.create(pool)
            .runOn(RdmaLoopResources.create().mode(TransportMode.AUTO).fallbackAfter(PATIENCE))
            .remoteAddress(stranger::getAddress);

    Mono<Integer> status =
        http.get().responseSingle((head, body) -> body.then(Mono.just(head.status().code())));

    assertThat(status.block(PATIENCE)).isEqualTo(204);
    assertThat(requests).hasValue(1);
    assertThat(Lesson.STRANGER.recall(stranger.getAddress())).hasMessageContaining("refused");
  }

  @Test
  void aStrangerIsGreetedAgainAfterOneBriefConnectionButNotAfterEach() throws IOException {
    ServerSocket stranger = plainListener();
    InetSocketAddress address = (InetSocketAddress) stranger.getLocalSocketAddress();
    fabric.closeLater(() -> Lesson.STRANGER.forget(address));
    fabric.closeLater(() -> Lesson.DOUBTED.forget(address));

    // Each connection is as brief as one to a server that was about to be replaced.
    for (boolean greets : new boolean[] {true, true, false, false}) {
      ChannelFuture connect = connect(PeerKind.HTTP, address);
      if (greets) {
        Socket greeted = patient(stranger.accept());
        assertThat(greeted.getInputStream().readNBytes(Greeting.BYTES)).hasSize(Greeting.BYTES);
        greeted.getOutputStream().write("HTTP/1.1 400".getBytes(US_ASCII));
      }
      done(connect);
      client.send(new byte[] {9});
      try (Socket plain = patient(stranger.accept())) {
        assertThat(plain.getInputStream().read()).isEqualTo(9);
      }
      done(connect.channel().closeFuture());
      on(connect.channel().eventLoop(), () -> true);
    }
  }

  @Test
  void aSilentStrangerCostsOneWaitAndGetsNoByteOfTheApplicationsAfterTheGreeting()
      throws IOException {
    ServerSocket stranger = plainListener();
    InetSocketAddress address = (InetSocketAddress) stranger.getLocalSocketAddress();
    fabric.closeLater(() -> Lesson.STRANGER.forget(address));
    for (int i = 0; i < 2; i++) {
      Side side = new Side();
      closeLater(
          done(
              clientOf(PeerKind.HTTP, settings, side)
                  .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 500)
                  .connect(address)));
      side.send(new byte[] {9});
      assertThat(tryToMove(side.channel).cause()).hasMessageContaining("has not answered");
    }

    assertThat(patient(stranger.accept()).getInputStream().readAllBytes()).hasSize(Greeting.BYTES);
    assertThat(patient(stranger.accept()).getInputStream().read()).isEqualTo(9);
    assertThat(patient(stranger.accept()).getInputStream().read()).isEqualTo(9);
  }

  @Test
  void aRespServerThatRefusesTheGreetingIsDialledOnRdma() throws IOException {
    ServerSocket stranger = plainListener();
    InetSocketAddress address = (InetSocketAddress) stranger.getLocalSocketAddress();
    fabric.closeLater(() -> Lesson.STRANGER.forget(address));
    listen(address, settings);

    ChannelFuture connect = connect(PeerKind.RESP, address);
    patient(stranger.accept()).getOutputStream().write("-ERR Protocol".getBytes(US_ASCII));

    assertThat(TransportKind.of(done(connect))).isEqualTo(kind);
    server = take(accepted);
    assertThatBytesFlowBothWays();
  }

  @Test
  void aServerThatClosesWithoutAByteIsGreetedTwiceAndThenDialledOnRdma() throws IOException {
    ServerSocket wordless = plainListener();
    InetSocketAddress address = (InetSocketAddress) wordless.getLocalSocketAddress();
    fabric.closeLater(() -> Lesson.STRANGER.forget(address));
    listen(address, settings);

    ChannelFuture connect = connect(PeerKind.HTTP, address);
    for (int i = 0; i < 2; i++) {
      try (Socket socket = patient(wordless.accept())) {
        assertThat(socket.getInputStream().readNBytes(Greeting.BYTES)).hasSize(Greeting.BYTES);
        assertThat(Lesson.STRANGER.recall(address)).isNull();
      }
    }

    assertThat(TransportKind.of(done(connect))).isEqualTo(kind);
  }

  @Test
  void aServerThatHalfClosedBeforeTheGreetingStillReadsOnlyOnDemand() throws IOException {
    Socket socket = socketTo(serve(settings));
    server = take(accepted);
    done(((DuplexChannel) server.channel).shutdownOutput());

    socket.getOutputStream().write(greetingOf(socket));
    socket.getOutputStream().write(ByteBufUtil.decodeHexDump("020000000100000141"));
    server.awaitBytes(1);
    on(server.channel.eventLoop(), () -> server.channel.config().setAutoRead(false));
    socket.getOutputStream().write(ByteBufUtil.decodeHexDump("0100000142"));

    ChannelConfig inner = socketOf(server.channel).config();
    await().atMost(PATIENCE).until(() -> !inner.isAutoRead());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aWriterThatAlwaysHasMoreLetsItsLoopDoOtherWork(boolean greets) throws IOException {
    InetSocketAddress address = serve(settings);
    if (greets) {
      greeted(address);
    } else {
      socketTo(address);
      server = take(accepted);
    }
    AtomicInteger left = new AtomicInteger(200);
    CompletableFuture<Integer> leftAtNextTask = new CompletableFuture<>();
    EventLoop loop = server.channel.eventLoop();

    loop.execute(
        () -> {
          loop.execute(() -> leftAtNextTask.complete(left.get()));
          writeInTurn(left);
        });

    assertThat(leftAtNextTask.join()).isPositive();
    await().atMost(PATIENCE).until(() -> left.get() == 0);
  }

  private void writeInTurn(AtomicInteger left) {
    ChannelPromise written = server.channel.newPromise();
    written.addListener(
        result -> {
          if (left.decrementAndGet() > 0) {
            writeInTurn(left);
          }
        });
    server.channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[1]), written);
  }

  @ParameterizedTest
  @EnumSource
  void aServerInModeRdmaIsReachedWhateverTheClientKnows(PeerKind peer) throws IOException {
    InetSocketAddress address;
    try (ServerSocket free = plainListener()) {
      address = (InetSocketAddress) free.getLocalSocketAddress();
    }
    listen(address, settings);

    assertThat(TransportKind.of(done(connect(peer, address)))).isEqualTo(kind);
  }

  @ParameterizedTest
  @EnumSource(names = {"HTTP", "THIS_LIBRARY"})
  void aServerThatSpeaksFirstIsHeardByAStockClientAndByOurs(PeerKind peer) throws IOException {
    greeting = "220 ready".getBytes(US_ASCII);
    InetSocketAddress address = serve(settings);
    assertThat(socketTo(address).getInputStream().readNBytes(9)).isEqualTo(greeting);
    take(accepted);

    Channel channel = done(connect(peer, address));
    server = take(accepted);

    assertThat(client.awaitBytes(9)).isEqualTo(greeting);
    move(channel);
    assertThatBytesFlowBothWays();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aServerMayExitOnceItsCloseIsDoneThoughTheGreetingIsLate(boolean onNio) throws Exception {
    if (onNio) {
      useNioLoops();
    }
    Socket socket = patient(new Socket());
    socket.setReceiveBufferSize(16 << 10);
    socket.connect(serve(settings));
    server = take(accepted);
    Channel inner = socketOf(server.channel);
    server.channel.config().setOption(ChannelOption.SO_SNDBUF, 1 << 20);
    byte[] bytes = new byte[150_000];
    new Random(1).nextBytes(bytes);
    done(server.send(bytes));
    server.channel.close().addListener(closed -> inner.close());
    await().atMost(PATIENCE).until(() -> !server.channel.isOpen());
    on(inner.eventLoop(), () -> true);

    socket.getOutputStream().write(greetingOf(socket));

    assertThat(socket.getInputStream().readAllBytes()).isEqualTo(bytes);
  }

  @ParameterizedTest
  @ValueSource(strings = {"GET /", "*1\r\n", "*reactor-rdma-greetings", "*re"})
  void aStockClientsBytesReachTheApplicationAsTheyAre(String text) throws IOException {
    Socket socket = socketTo(serve(settings));
    server = take(accepted);

    socket.getOutputStream().write(text.getBytes(US_ASCII));
    socket.shutdownOutput();

    server.awaitClosedInOrder();
    assertThat(server.awaitBytes(0)).asString(US_ASCII).isEqualTo(text);
  }

  @ParameterizedTest
  @CsvSource({"26, 27", "27, 54", "30, 40"})
  void aBadOrUnfinishedGreetingIsRefusedAndNeverReachesTheApplication(int changed, int length)
      throws IOException {
    Socket socket = socketTo(serve(settings));
    byte[] bytes = greetingOf(socket);
    bytes[changed] = 99;

    socket.getOutputStream().write(bytes, 0, length);

    assertThat(socket.getInputStream().read()).isEqualTo(-1);
    socket.close();
    server = take(accepted);
    server.awaitClosedInOrder();
    assertThat(server.receivedCount).hasValue(0);
  }

  @ParameterizedTest
  @CsvSource({
    "09000000, a frame of type 9",
    "0200000002000000, a second request",
    "050000080000000000000001, at the wrong offset",
    "0500000800000000000000000100000141, data on TCP",
    "06000009000000000000000500, leaves a gap",
    "0700000800000000000000000100000141, after its end",
    "04000000, from a client"
  })
  void aFrameOutOfPlaceEndsOnlyItsConnection(String frames, String message) throws IOException {
    InetSocketAddress address = serve(settings);
    Socket socket = greeted(address);
    allowHalfClosure(server);

    socket.getOutputStream().write(ByteBufUtil.decodeHexDump(frames));

    assertThat(server.awaitFailure()).hasMessageContainingAll("broke the protocol", message);
    client = new Side();
    open(address, settings, client);
    assertThatBytesFlowBothWays();
  }

  @ParameterizedTest
  @CsvSource({"false, false", "true, false", "false, true", "true, true"})
  void aProxyIsBypassedOnlyIfBothEndsAllowIt(boolean atClient, boolean atServer) {
    InetSocketAddress behind = serve(settings.withBypassProxy(atServer));
    DisposableServer proxy =
        TcpServer.create()
            .runOn(TCP)
            .bindAddress(() -> fabric.address(0))
            .handle(
                (in, out) ->
                    TcpClient.newConnection()
                        .runOn(TCP)
                        .remoteAddress(() -> behind)
                        .connect()
                        .flatMap(
                            far ->
                                Mono.firstWithSignal(
                                        far.outbound().send(in.receive().retain()).then(),
                                        out.send(far.inbound().receive().retain()).then())
                                    .doFinally(signal -> far.dispose())))
            .bindNow();
    fabric.closeLater(proxy::disposeNow);
    client = new Side();
    RdmaSettings near = settings.withBypassProxy(atClient);
    Channel channel = open((InetSocketAddress) proxy.address(), near, client);

    if (atClient && atServer) {
      move(channel);
    } else {
      assertThat(tryToMove(channel).cause()).hasMessageContainingAll("proxy", "bypassProxy");
    }
    assertThatBytesFlowBothWays();
  }

  @Test
  void aServerTakesNoMoreSocketsThanMaxConnections() throws IOException {
    InetSocketAddress address = serve(settings.withMaxConnections(1));
    Socket first = greeted(address);

    assertThat(socketTo(address).getInputStream().read()).isEqualTo(-1);

    first.close();
    server.awaitClosedInOrder();
    greeted(address);
  }

  /** Asks for an offer, and returns its body. */
  private static byte[] offerTo(Socket socket) throws IOException {
    socket.getOutputStream().write(new byte[] {2, 0, 0, 0});
    DataInputStream in = new DataInputStream(socket.getInputStream());
    int header = in.readInt();
    assertThat(header >>> 24).isEqualTo(3);
    return in.readNBytes(header & 0xffffff);
  }

  /** Dials an offer's one place with these 16 bytes as the token, and returns the outcome. */
  private Mono<RdmaEndpoint> dial(byte[] offer, byte[] token) {
    byte[] privateData =
        ByteBuffer.allocate(36).position(16).put("RRDT".getBytes(US_ASCII)).put(token).array();
    int port = ByteBuffer.wrap(offer).getChar(offer.length - 2);
    return RdmaEndpoints.create()
        .resolve(fabric.address(port))
        .flatMap(endpoint -> endpoint.connect(privateData));
  }

  @Test
  void aTokenIsGoodOnceAndOnlyWhileItsOfferAndItsConnectionLast() throws IOException {
    InetSocketAddress address = serve(settings);
    Socket other = greeted(address);
    byte[] orphaned = offerTo(other);
    Side otherServer = server;
    Socket socket = greeted(address);
    byte[] replaced = offerTo(socket);
    byte[] offer = offerTo(socket);
    other.close();
    otherServer.awaitClosedInOrder();
    byte[] token = Arrays.copyOf(offer, 16);

    for (byte[] wrong : List.of(orphaned, replaced, new byte[16])) {
      assertThatThrownBy(() -> dial(offer, Arrays.copyOf(wrong, 16)).block(PATIENCE))
          .hasMessageContaining("no connection awaits this token");
    }
    RdmaEndpoint taken = dial(offer, token).block(PATIENCE);
    fabric.closeLater(() -> taken.close().block(PATIENCE));
    assertThatThrownBy(() -> dial(offer, token).block(PATIENCE))
        .hasMessageContaining("no connection awaits this token");
  }
}
