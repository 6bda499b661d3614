package io.reactorrdma.faults;

import static io.reactorrdma.channel.TransportMode.AUTO;
import static io.reactorrdma.testing.Machine.PATIENCE;

import com.google.protobuf.StringValue;
import io.grpc.CallOptions;
import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.lettuce.core.RedisURI;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.reactorrdma.channel.DualServerSocketChannel;
import io.reactorrdma.channel.PeerKind;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaLoopResources;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.lettuce.RdmaLettuce;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.connection.internal.polling.DefaultLoops;
import io.reactorrdma.grpc.RdmaGrpc;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.RespServices;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.ByteBufFlux;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.ConnectionProvider;

/**
 * Servers and clients of each protocol in mode AUTO, with default settings. Each client sends a
 * text when the last has come back, and nothing is ever tried twice. Thread-safe.
 */
final class Protocols {
  /** HTTP, WebSocket, gRPC, typed calls, publishing, subscribing, Lettuce and blocks. */
  static final int CONNECTIONS = 8;

  private static final Duration PAUSE = Duration.ofMillis(20);
  private static final MethodDescriptor<StringValue, StringValue> ECHO =
      MethodDescriptor.newBuilder(
              ProtoUtils.marshaller(StringValue.getDefaultInstance()),
              ProtoUtils.marshaller(StringValue.getDefaultInstance()))
          .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
          .setFullMethodName("Texts/Echo")
          .build();

  /** The typed service. */
  public interface Texts {
    Mono<String> repeat(String text);
  }

  private final Queue<Channel> accepted = new ConcurrentLinkedQueue<>();
  private final List<Flow> flows = new CopyOnWriteArrayList<>();

  /** Listens, and returns the ports for {@link #call}. */
  String serve(String host) throws IOException {
    int http =
        HttpServer.create()
            .runOn(RdmaLoopResources.create().mode(AUTO))
            .host(host)
            .doOnChannelInit((observer, channel, remote) -> accepted.add(channel))
            .route(
                routes ->
                    routes
                        .post("/", (in, out) -> out.send(in.receive().aggregate().retain()))
                        .ws("/ws", (in, out) -> out.sendString(in.receive().asString())))
            .bindNow(PATIENCE)
            .port();
    int resp =
        RdmaServer.create()
            .mode(AUTO)
            .host(host)
            .doOnChannelInit((observer, channel, remote) -> accepted.add(channel))
            .handle(
                RespHandler.builder()
                    .include(Cache.create())
                    .include(RespServices.create().serve(Texts.class, (Texts) Mono::just))
                    .build())
            .bindNow(PATIENCE)
            .port();
    int grpc =
        RdmaGrpc.create()
            .mode(AUTO)
            .serverBuilder(new InetSocketAddress(host, 0), InsecureServerCredentials.create())
            .channelFactory(this::watchedListener)
            .addService(
                ServerServiceDefinition.builder("Texts")
                    .addMethod(ECHO, ServerCalls.asyncBidiStreamingCall(replies -> replies))
                    .build())
            .build()
            .start()
            .getPort();
    int blocks =
        RdmaServer.create()
            .mode(AUTO)
            .host(host)
            .doOnChannelInit((observer, channel, remote) -> accepted.add(channel))
            .handle((in, out) -> out.send(in.receive().retain()))
            .bindNow(PATIENCE)
            .port();
    return http + " " + resp + " " + grpc + " " + blocks;
  }

  /** gRPC shows its channels to nobody. */
  private DualServerSocketChannel watchedListener() {
    DualServerSocketChannel listener = new DualServerSocketChannel();
    listener
        .pipeline()
        .addLast(
            new ChannelInboundHandlerAdapter() {
              @Override
              public void channelRead(ChannelHandlerContext context, Object child) {
                accepted.add((Channel) child);
                context.fireChannelRead(child);
              }
            });
    return listener;
  }

  /** Returns what carries each connection that the servers have ever accepted. */
  List<String> paths() {
    return accepted.stream()
        .map(channel -> channel.isActive() ? TransportKind.of(channel).name() : "closed")
        .toList();
  }

  void call(String host, String ports) {
    String[] port = ports.split(" ", -1);
    callHttp(host, Integer.parseInt(port[0]));
    callResp(host, Integer.parseInt(port[1]));
    callGrpc(host + ":" + port[2]);
    // The server only echoes, so each block is checked after it has gone both ways.
    new Bootstrap()
        .group(DefaultLoops.group())
        .channel(RdmaSocketChannel.class)
        .option(RdmaChannelOption.MODE, AUTO)
        .option(RdmaChannelOption.PEER, PeerKind.THIS_LIBRARY)
        .handler(Blocks.client("moving", Integer.MAX_VALUE))
        .connect(host, Integer.parseInt(port[3]))
        .syncUninterruptibly();
  }

  private void callHttp(String host, int port) {
    HttpClient http =
        HttpClient.create(ConnectionProvider.create("one", 1))
            .runOn(RdmaLoopResources.create().mode(AUTO))
            .disableRetry(true)
            .host(host)
            .port(port);
    calls(
        "HTTP",
        text ->
            http.post()
                .uri("/")
                .send(ByteBufFlux.fromString(Mono.just(text)))
                .responseSingle((response, body) -> body.asString()));

    Sinks.Many<String> outgoing = Sinks.many().unicast().onBackpressureBuffer();
    stream(
        "WebSocket",
        outgoing::tryEmitNext,
        HttpClient.newConnection()
            .runOn(RdmaLoopResources.create().mode(AUTO))
            .websocket()
            .uri("ws://" + host + ":" + port + "/ws")
            .handle(
                (in, out) ->
                    in.receive()
                        .asString()
                        .mergeWith(out.sendString(outgoing.asFlux()).then().cast(String.class))));
  }

  private void callResp(String host, int port) {
    RespClient client =
        RespClient.builder(RdmaClient.create().mode(AUTO).host(host).port(port))
            .timeout(PATIENCE)
            .build();
    calls("typed calls", RespServices.create().client(Texts.class, client)::repeat);

    Sinks.Empty<Void> subscribed = Sinks.empty();
    stream(
        "subscription",
        text -> subscribed.asMono().then(client.publish("texts", text)).subscribe(),
        client.subscribe("texts", subscribed::tryEmitEmpty).map(news -> news.payload().asString()));

    var lettuce =
        RdmaLettuce.create()
            .mode(AUTO)
            .client(RedisURI.Builder.redis(host, port).withTimeout(PATIENCE).build())
            .connect()
            .async();
    calls("Lettuce", text -> Mono.fromCompletionStage(lettuce.echo(text)));
  }

  private void callGrpc(String target) {
    ManagedChannel channel =
        RdmaGrpc.create()
            .mode(AUTO)
            .channelBuilder(target, InsecureChannelCredentials.create())
            .build();
    Sinks.Many<String> replies = Sinks.many().unicast().onBackpressureBuffer();
    StreamObserver<StringValue> requests =
        ClientCalls.asyncBidiStreamingCall(
            channel.newCall(ECHO, CallOptions.DEFAULT),
            new StreamObserver<>() {
              @Override
              public void onNext(StringValue text) {
                replies.tryEmitNext(text.getValue());
              }

              @Override
              public void onError(Throwable failure) {
                replies.tryEmitError(failure);
              }

              @Override
              public void onCompleted() {
                replies.tryEmitComplete();
              }
            });
    stream("gRPC", text -> requests.onNext(StringValue.of(text)), replies.asFlux());
  }

  private void calls(String name, Function<String, Mono<String>> echo) {
    Flow flow = add(name);
    flow.follow(
        Mono.delay(PAUSE).flatMap(due -> echo.apply(Flow.text(flow.count())).single()).repeat());
  }

  private void stream(String name, Consumer<String> send, Flux<String> echoes) {
    send.accept(Flow.text(0));
    add(name)
        .follow(
            echoes.index(
                (number, text) -> {
                  Mono.delay(PAUSE).subscribe(due -> send.accept(Flow.text(number + 1)));
                  return text;
                }));
  }

  private Flow add(String name) {
    Flow flow = new Flow(name);
    flows.add(flow);
    return flow;
  }

  /** Returns how many texts or blocks each client has had back. */
  List<Long> counts() {
    return Stream.concat(flows.stream().map(Flow::count), Stream.of(Blocks.CHECKED.get())).toList();
  }

  List<String> takeLongestPauses() {
    return flows.stream().map(Flow::takeLongestPause).toList();
  }
}
