package io.reactorrdma.doctor;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.Future;
import io.reactorrdma.channel.PeerKind;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.channel.internal.bulk.BulkLane;
import io.reactorrdma.connection.internal.polling.DefaultLoops;
import io.reactorrdma.doctor.Diagnosis.Check;
import io.reactorrdma.doctor.Diagnosis.Status;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.Text;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import reactor.core.publisher.Mono;
import reactor.netty.FutureMono;

/** Finds the path that a connection in mode AUTO takes to a server. Blocks the calling thread. */
final class PathCheck {
  /** Every step has a shorter limit of its own. */
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  /** A connection tries again too, and a server that has just started may miss the first. */
  private static final int TRIES = 3;

  private static final String FABRIC =
      "check that both have the same MTU and RoCE version, and that no firewall drops UDP port 4791";

  private PathCheck() {}

  static List<Check> run(RdmaSettings settings, InetSocketAddress server) {
    String name = NetUtil.toSocketAddressString(server);
    ChannelFuture connected =
        new Bootstrap()
            .group(DefaultLoops.group())
            .channel(RdmaSocketChannel.class)
            .option(RdmaChannelOption.SETTINGS, settings)
            .option(RdmaChannelOption.MODE, TransportMode.AUTO)
            .option(RdmaChannelOption.PEER, PeerKind.RESP)
            .handler(new Discard())
            .connect(server);
    try {
      FutureMono.from(connected).block(PATIENCE);
      return move((RdmaSocketChannel) connected.channel(), name);
    } catch (RuntimeException e) {
      return List.of(
          new Check(
              "path",
              Status.FAIL,
              "No connection reaches " + name + ": " + Doctor.describe(e),
              "Check the address and the port, and that the server is running"));
    } finally {
      connected.channel().close().awaitUninterruptibly(PATIENCE.toMillis());
    }
  }

  private static List<Check> move(RdmaSocketChannel channel, String name) {
    Future<TransportKind> moved = tryToMove(channel);
    for (int tries = 1; tries < TRIES && !moved.isSuccess(); tries++) {
      moved = tryToMove(channel);
    }
    if (!moved.isSuccess()) {
      return List.of(stays(name, Doctor.describe(moved.cause())));
    }
    boolean rdma = moved.getNow() == TransportKind.RDMA;
    List<Check> checks = new ArrayList<>();
    checks.add(
        new Check(
            "path",
            Status.OK,
            "A connection to " + name + " takes " + (rdma ? "RDMA" : "shared memory"),
            null));
    if (rdma) {
      checks.addAll(cards(channel));
    }
    return checks;
  }

  private static Future<TransportKind> tryToMove(RdmaSocketChannel channel) {
    Future<TransportKind> moved = channel.moveNow();
    Mono.create(sink -> moved.addListener(done -> sink.success())).block(PATIENCE);
    return moved;
  }

  private static Check stays(String name, String why) {
    return new Check(
        "path",
        Status.WARN,
        "A connection to " + name + " stays on TCP: " + why,
        "Run the server in mode AUTO, and doctor beside it. If two cards do not connect, "
            + FABRIC);
  }

  private static List<Check> cards(Channel channel) {
    return Mono.fromFuture(BulkLane.survey(channel)).blockOptional(PATIENCE).orElseThrow().stream()
        .map(
            pair -> {
              String route =
                  "%s (%s) to %s"
                      .formatted(
                          pair.card(),
                          NetUtil.toAddressString(pair.local()),
                          NetUtil.toAddressString(pair.remote()));
              return pair.failure() == null
                  ? new Check("cards", Status.OK, route + " works", null)
                  : new Check(
                      "cards",
                      Status.WARN,
                      route + " fails: " + Text.printable(pair.failure()),
                      "If these two should reach each other, " + FABRIC);
            })
        .toList();
  }

  private static final class Discard extends SimpleChannelInboundHandler<Object> {
    @Override
    protected void channelRead0(ChannelHandlerContext context, Object unasked) {}

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
      context.close(); // The move then fails, and that is reported.
    }
  }
}
