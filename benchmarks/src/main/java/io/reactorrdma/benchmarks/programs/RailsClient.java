package io.reactorrdma.benchmarks.programs;

import io.grpc.InsecureChannelCredentials;
import io.grpc.netty.NettyChannelBuilder;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.grpc.RdmaGrpc;
import io.reactorrdma.service.RespServices;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import reactor.core.publisher.Flux;

/**
 * Streams 1 MiB messages with a {@link RailsServer}. Takes its host, and its ports as it printed
 * them. A variant is {@code stream}, {@code grpc} or {@code upload}, and then the cards to use. A
 * round of no time waits for what the last has left on the links.
 */
public final class RailsClient implements Rounds.Load {
  private static final int MIB = 1 << 20;

  private final String host;
  private final String[] ports;
  private final Map<String, Rounds.Load> loads = new HashMap<>();

  private RailsClient(String host, String ports) {
    this.host = host;
    this.ports = ports.split(",", -1);
  }

  public static void main(String[] arguments) {
    Rounds.follow(() -> new RailsClient(arguments[0], arguments[1]));
  }

  @Override
  public Tally run(long endNs, String variant) throws Exception {
    return loads.computeIfAbsent(variant, this::load).run(endNs, MIB + " paced");
  }

  private Rounds.Load load(String variant) {
    String[] words = variant.split(" ", -1);
    return switch (words[0]) {
      case "stream" -> new StreamClient(client(ports[0], words[1])::connectNow);
      case "grpc" -> grpc(words[1]);
      default -> upload(words[1]);
    };
  }

  private RdmaClient client(String port, String cards) {
    return Transport.checkedClient(host, Integer.parseInt(port)).settings(s -> s.withCards(cards));
  }

  private Rounds.Load grpc(String cards) {
    NettyChannelBuilder builder =
        NettyChannelBuilder.forAddress(
            new InetSocketAddress(host, Integer.parseInt(ports[0])),
            InsecureChannelCredentials.create());
    GrpcClient client =
        new GrpcClient(
            RdmaGrpc.create().settings(s -> s.withCards(cards)).configure(builder).build());
    return (endNs, unused) ->
        System.nanoTime() - endNs >= 0
            ? Caller.run(endNs, 0, client.of(new byte[1]))
            : client.stream(endNs, MIB);
  }

  private Rounds.Load upload(String cards) {
    RailsServer.Uploads service =
        RespServices.create()
            .client(RailsServer.Uploads.class, RespClient.builder(client(ports[1], cards)).build());
    byte[] part = Caller.payload(MIB);
    return (endNs, unused) -> {
      Flux<byte[]> parts = Flux.just(part).repeat(() -> System.nanoTime() - endNs < 0);
      Tally tally = new Tally();
      tally.operations = service.upload(parts).blockOptional().orElseThrow() / MIB;
      return tally;
    };
  }
}
