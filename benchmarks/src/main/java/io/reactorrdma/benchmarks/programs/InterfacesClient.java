package io.reactorrdma.benchmarks.programs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.ByteArrayCodec;
import io.netty.buffer.ByteBufUtil;
import io.reactorrdma.client.lettuce.RdmaLettuce;
import io.reactorrdma.client.resp.RespClient;
import io.rsocket.RSocket;
import io.rsocket.core.RSocketConnector;
import io.rsocket.transport.netty.client.TcpClientTransport;
import io.rsocket.util.DefaultPayload;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.data.redis.serializer.RedisSerializer;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Sinks;
import reactor.netty.http.client.WebsocketClientSpec;
import reactor.netty.tcp.TcpClient;

/**
 * Has bytes echoed by an {@link InterfacesServer}, from a thread that blocks. Takes the host, the
 * ports and the transport. A variant is an interface's name and a size.
 */
public final class InterfacesClient {
  interface Echo {
    byte[] of(byte[] message) throws Exception;
  }

  private final String host;
  private final Transport transport;

  private InterfacesClient(String host, Transport transport) {
    this.host = host;
    this.transport = transport;
  }

  public static void main(String[] arguments) {
    Rounds.follow(
        () -> {
          var client = new InterfacesClient(arguments[0], Transport.valueOf(arguments[2]));
          int[] ports =
              Arrays.stream(arguments[1].split(",", -1)).mapToInt(Integer::parseInt).toArray();
          Map<String, Echo> ways =
              Map.of(
                  "WebFlux", client.webClient(ports[0]),
                  "WebSocket", client.webSocket(ports[0]),
                  "RSocket", client.rsocket(ports[1]),
                  "Lettuce", client.lettuce(ports[2]),
                  "RedisTemplate", client.redisTemplate(ports[2]),
                  "Pub/sub", client.pubSub(ports[2]),
                  "Endpoints", Messages.dial(client.transport, client.host, ports[3]));
          return (endNs, variant) -> {
            String[] words = variant.split(" ", -1);
            Echo echo = requireNonNull(ways.get(words[0]));
            byte[] message = Caller.payload(Integer.parseInt(words[1]));
            return Caller.run(
                endNs, 0, () -> Caller.check(Arrays.equals(message, echo.of(message))));
          };
        });
  }

  private Echo webClient(int port) {
    WebClient client =
        WebClient.builder()
            .clientConnector(new ReactorClientHttpConnector(transport.httpClient(host, port)))
            .baseUrl("http://" + host + ":" + port + "/")
            .build();
    return message ->
        requireNonNull(
            client.post().bodyValue(message).retrieve().bodyToMono(byte[].class).block());
  }

  private Echo webSocket(int port) {
    Sinks.Many<byte[]> sent = Sinks.many().unicast().onBackpressureBuffer();
    BlockingQueue<byte[]> received = new LinkedBlockingQueue<>();
    transport
        .httpClient(host, port)
        .websocket(
            WebsocketClientSpec.builder().maxFramePayloadLength(InterfacesServer.LONGEST).build())
        .uri("/ws")
        .handle(
            (in, out) ->
                out.sendByteArray(sent.asFlux())
                    .then()
                    .and(in.receive().asByteArray().doOnNext(received::add)))
        .subscribe(null, Rounds::fail);
    return message -> {
      sent.tryEmitNext(message).orThrow();
      return received.take();
    };
  }

  private TcpClient tcpClient(int port) {
    return TcpClient.create()
        .runOn(transport.loops())
        .host(host)
        .port(port)
        .doOnConnected(connection -> transport.check(connection.channel()));
  }

  private Echo rsocket(int port) {
    RSocket socket =
        requireNonNull(
            RSocketConnector.connectWith(TcpClientTransport.create(tcpClient(port))).block());
    return message ->
        ByteBufUtil.getBytes(
            requireNonNull(socket.requestResponse(DefaultPayload.create(message)).block()).data());
  }

  private RedisClient redisClient(int port) {
    System.setProperty("io.lettuce.core.iouring", "false");
    RedisURI uri = RedisURI.create(host, port);
    return transport == Transport.RDMA ? RdmaLettuce.create().client(uri) : RedisClient.create(uri);
  }

  private Echo lettuce(int port) {
    var commands = redisClient(port).connect(ByteArrayCodec.INSTANCE).sync();
    byte[] key = "key".getBytes(UTF_8);
    return message -> {
      commands.set(key, message);
      return commands.get(key);
    };
  }

  /** The factory gets its client as it does from the starter. */
  private Echo redisTemplate(int port) {
    LettuceConnectionFactory factory =
        new LettuceConnectionFactory(host, port) {
          @Override
          protected RedisClient createClient() {
            return redisClient(port);
          }
        };
    factory.afterPropertiesSet();
    RedisTemplate<String, byte[]> template = new RedisTemplate<>();
    template.setConnectionFactory(factory);
    template.setKeySerializer(RedisSerializer.string());
    template.setValueSerializer(RedisSerializer.byteArray());
    template.afterPropertiesSet();
    return message -> {
      template.opsForValue().set("key", message);
      return requireNonNull(template.opsForValue().get("key"));
    };
  }

  private Echo pubSub(int port) {
    RespClient client =
        transport == Transport.RDMA
            ? RespClient.builder(Transport.checkedClient(host, port)).build()
            : RespClient.builder(tcpClient(port)).build();
    BlockingQueue<byte[]> received = new LinkedBlockingQueue<>();
    CompletableFuture<Boolean> subscribed = new CompletableFuture<>();
    client
        .subscribe("echo", () -> subscribed.complete(true))
        .subscribe(message -> received.add(message.payload().asBytes()), Rounds::fail);
    subscribed.join();
    return message -> {
      client.call("PUBLISH", "echo", message).subscribe(null, Rounds::fail);
      return received.take();
    };
  }
}
