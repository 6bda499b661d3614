package fleet;

import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.endpoint.RdmaIoHandler;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.aot.AotDetector;

/**
 * Rolls two services of two instances onto RDMA and back under load, one instance at a time, and
 * fails if any call does. Takes the address to use and, optionally, shell commands that cut RDMA
 * and restore it.
 */
public final class Rollout {
  static final Duration PATIENCE = Duration.ofMinutes(4);

  private final String host;
  private final List<Instance> fronts = List.of(new Instance(), new Instance());
  private final List<Instance> backs = List.of(new Instance(), new Instance());
  private final int cachePort;
  private final List<String> properties;

  private Rollout(String host, boolean cutting) {
    this.host = host;
    // Spring Data Redis blocks its caller's loop while it connects, so the cache cannot share that.
    this.cachePort =
        RdmaServer.create()
            .runOn(new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory()))
            .host(host)
            .mode(TransportMode.AUTO)
            .handle(RespHandler.builder().include(Cache.create()).build())
            .bindNow(PATIENCE)
            .port();
    this.properties =
        new ArrayList<>(
            List.of(
                "--fleet.host=" + host,
                "--spring.data.redis.port=" + cachePort,
                "--fleet.back0=" + host + ":" + backs.get(0).grpcPort,
                "--fleet.back1=" + host + ":" + backs.get(1).grpcPort));
    if (cutting) {
      // The instances share a host, so they would otherwise go on in shared memory.
      properties.add("--reactor.rdma.settings.provider=disni");
    }
  }

  public static void main(String[] arguments) {
    try {
      new Rollout(arguments[0], arguments.length > 1)
          .run(List.of(arguments).subList(1, arguments.length));
      System.out.println(
          "The fleet went to RDMA and back"
              + (AotDetector.useGeneratedArtifacts() ? ", after AOT" : ""));
      System.exit(0);
    } catch (Throwable failure) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private void run(List<String> cutAndRestore) throws IOException, InterruptedException {
    roll(false, backs, fronts);
    Load load = new Load(host, fronts, backs, cutAndRestore.isEmpty() ? 10 : 100);
    try (load) {
      settle(load, "all on TCP", allPorts());
      // Fronts first, so that they meet peers with only TCP, and must move by themselves later.
      roll(true, fronts);
      settle(load, "fronts moved, among peers with only TCP", backPorts());
      roll(true, backs);
      settle(load, "all on RDMA", List.of());
      if (!cutAndRestore.isEmpty()) {
        cut(load, cutAndRestore.get(0), cutAndRestore.get(1));
      }
      roll(false, backs, fronts);
      settle(load, "rolled back", allPorts());
    }
    checkNoFailure(load);
    String counted =
        RespClient.builder(RdmaClient.create().host(host).port(cachePort).mode(TransportMode.TCP))
            .build()
            .get("calls")
            .block(PATIENCE);
    if (!String.valueOf(load.successes).equals(counted)) {
      throw new AssertionError("Redis counted " + counted + " of " + load.successes + " calls");
    }
  }

  @SafeVarargs
  private void roll(boolean rdma, List<Instance>... services) {
    for (List<Instance> service : services) {
      for (Instance instance : service) {
        int port =
            instance
                .restart(properties, rdma)
                .getEnvironment()
                .getRequiredProperty("local.rdma.server.port", Integer.class);
        RespClient client =
            RespClient.builder(
                    RdmaClient.create()
                        .host(host)
                        .port(port)
                        .mode(rdma ? TransportMode.RDMA : TransportMode.TCP))
                .timeout(PATIENCE)
                .build();
        client.call("SAY", "hello").doFinally(signal -> client.dispose()).block();
      }
    }
  }

  private void cut(Load load, String cut, String restore) throws IOException, InterruptedException {
    shell(cut);
    settle(load, "RDMA cut", allPorts());
    shell(restore);
    settle(load, "RDMA restored", List.of());
  }

  private static void shell(String command) throws IOException, InterruptedException {
    if (new ProcessBuilder("bash", "-c", command).inheritIO().start().waitFor() != 0) {
      throw new IOException("This failed: " + command);
    }
  }

  /** Waits until a run of calls succeeds whose bytes go over TCP to just these ports. */
  private void settle(Load load, String stage, List<Integer> onTcp)
      throws IOException, InterruptedException {
    long endNs = System.nanoTime() + PATIENCE.toNanos();
    List<Integer> used = null;
    while (!onTcp.equals(used)) {
      TcpTraffic before = TcpTraffic.now();
      for (long wanted = load.successes.get() + 20; load.successes.get() < wanted; ) {
        Thread.sleep(100);
        checkNoFailure(load);
        if (System.nanoTime() - endNs > 0) {
          throw new AssertionError(
              "At '%s', TCP carries the calls to %s of %s, after %s calls"
                  .formatted(stage, used, allPorts(), load.successes));
        }
      }
      TcpTraffic after = TcpTraffic.now();
      used =
          allPorts().stream()
              .filter(port -> after.bytesSince(before, port) >= Service.LOAD_BYTES)
              .toList();
    }
    System.out.println(stage + ": " + load.successes + " calls so far");
  }

  private List<Integer> backPorts() {
    return backs.stream().flatMap(back -> Stream.of(back.httpPort, back.grpcPort)).toList();
  }

  private List<Integer> allPorts() {
    return Stream.concat(Stream.of(cachePort), backPorts().stream()).toList();
  }

  private static void checkNoFailure(Load load) {
    Exception first = load.failures.peek();
    if (first != null) {
      throw new AssertionError(load.failures.size() + " calls failed", first);
    }
  }
}
