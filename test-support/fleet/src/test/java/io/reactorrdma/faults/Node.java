package io.reactorrdma.faults;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.util.stream.Collectors.joining;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaServerSocketChannel;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.connection.internal.polling.DefaultLoops;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaListener;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import reactor.core.publisher.Mono;

/**
 * What runs in each of two guests: servers for the other, and clients of the other's servers. It
 * takes orders from numbered files, and prints answers and the end of each connection. Settings are
 * the defaults, except on {@link #PROBING_PORT}.
 */
final class Node {
  static final String FAILED = "FAILED";
  static final String WRONG = "WRONG";
  static final int RESP_PORT = 6379;
  static final int PROBING_PORT = 6380;

  private static final int IDLE_PORT = 7001;
  private static final int BUSY_PORT = 7002;
  private static final int ENDPOINT_PORT = 7003;

  private final String peer = System.getenv("RDMA_PEER");
  private final Commands commands = new Commands();
  private final Protocols protocols = new Protocols();
  private final List<Runnable> closers = new ArrayList<>();

  private Node() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Machine.labAddress(); // The orders break the network, so this runs nowhere else.
    Node node = new Node();
    listen();
    for (int number = 1; ; number++) {
      Path order = Path.of(arguments[0], "" + number);
      while (!Files.exists(order)) {
        Thread.sleep(100);
      }
      String answer;
      try {
        answer = String.valueOf(node.obey(Files.readString(order).split(" ", 2)));
      } catch (Exception | AssertionError e) {
        answer = FAILED + " " + e;
      }
      System.out.println("answer " + number + ": " + answer.replace('\n', ' '));
    }
  }

  /** On the wildcard address, since a listener that is bound to a device goes with it. */
  private static void listen() {
    RdmaServer resp =
        RdmaServer.create()
            .host("0.0.0.0")
            .handle(RespHandler.builder().include(Cache.create()).build());
    resp.port(RESP_PORT).bindNow(PATIENCE);
    resp.port(PROBING_PORT).settings(s -> s.withKeepalive(Duration.ofMillis(2))).bindNow(PATIENCE);
    listenForBlocks("idle", IDLE_PORT);
    listenForBlocks("busy", BUSY_PORT);
    RdmaEndpoints.create()
        .listen(new InetSocketAddress("0.0.0.0", ENDPOINT_PORT))
        .flatMapMany(RdmaListener::requests)
        .flatMap(request -> request.accept().onErrorComplete())
        .subscribe(endpoint -> watch("endpoint server", endpoint));
  }

  private static void listenForBlocks(String name, int port) {
    new ServerBootstrap()
        .group(DefaultLoops.group())
        .channel(RdmaServerSocketChannel.class)
        .childHandler(
            new ChannelInitializer<>() {
              @Override
              protected void initChannel(Channel channel) {
                channel.pipeline().addLast(Blocks.server(name));
              }
            })
        .bind("0.0.0.0", port)
        .syncUninterruptibly();
  }

  private Object obey(String[] words) throws IOException {
    switch (words[0]) {
      case "shell" -> {
        try (Child shell = Child.start("bash", "-c", words[1])) {
          return shell.awaitSuccess();
        }
      }
      case "handles" -> {
        ResourceTracker tracker = ((VerbsProvider) RdmaProvider.disni()).tracker();
        return new TreeMap<>(tracker.snapshot()) + ", pinned " + tracker.pinnedBytes();
      }
      case "blocks" -> {
        return Blocks.CHECKED;
      }
      case "answered" -> {
        return commands.answered;
      }
      case "subscribed" -> {
        return commands.subscribed;
      }
      case "serve" -> {
        return protocols.serve("0.0.0.0");
      }
      case "paths" -> {
        return String.join(" ", protocols.paths());
      }
      case "texts" -> {
        return protocols.counts().stream().map(String::valueOf).collect(joining(" "));
      }
      case "pauses" -> {
        return protocols.takeLongestPauses();
      }
      case "call" -> protocols.call(peer, words[1]);
      case "commands" -> commands.start(peer, RESP_PORT);
      case "pause" -> commands.paused = Boolean.parseBoolean(words[1]);
      case "idle" -> dial(IDLE_PORT, Blocks.client("idle", 0));
      case "busy" -> dial(BUSY_PORT, Blocks.client("busy", Integer.parseInt(words[1])));
      case "endpoint" -> dialEndpoint();
      case "close" -> {
        closers.forEach(Runnable::run);
        closers.clear();
      }
      default -> throw new IllegalArgumentException(words[0]);
    }
    return "done";
  }

  private void dial(int port, Blocks blocks) {
    Channel channel =
        new Bootstrap()
            .group(DefaultLoops.group())
            .channel(RdmaSocketChannel.class)
            // So that a close outlasts a loss that a test makes, however slowly the guests run.
            .option(
                RdmaChannelOption.SETTINGS,
                RdmaSettings.defaults().withCloseTimeout(Duration.ofSeconds(30)))
            .handler(blocks)
            .connect(peer, port)
            .syncUninterruptibly()
            .channel();
    closers.add(() -> channel.close().syncUninterruptibly());
  }

  private void dialEndpoint() {
    RdmaEndpoint endpoint =
        RdmaEndpoints.create()
            .resolve(new InetSocketAddress(peer, ENDPOINT_PORT))
            .flatMap(RdmaEndpoint::connect)
            .block(PATIENCE);
    watch("endpoint client", endpoint);
    closers.add(() -> endpoint.close().block(PATIENCE));
  }

  private static void watch(String name, RdmaEndpoint endpoint) {
    endpoint
        .events()
        .then(Mono.just("closed"))
        .onErrorResume(failure -> Mono.just("lost, " + failure))
        .doOnNext(how -> ended(name, how))
        .then(endpoint.close())
        .subscribe();
  }

  static void ended(String name, String how) {
    System.out.println("ended " + name + ": " + how);
  }
}
