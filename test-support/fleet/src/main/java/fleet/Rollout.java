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
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.aot.AotDetector;

/**
 * Rolls two services of two instances onto RDMA and back under load, one instance at a time, and
 * fails if any call does. Takes the address to use and, optionally, shell commands that cut RDMA
 * and restore it.
 */
public final class Rollout {
  static final Duration PATIENCE = Duration.ofMinutes(4);

  private final long beganNs = System.nanoTime();
  private final String host;
  private final List<Instance> fronts = List.of(new Instance(), new Instance());
  private final List<Instance> backs = List.of(new Instance(), new Instance());
  private final RdmaServer cache;
  private final int cachePort;
  private final List<String> properties;

  private Rollout(String host) {
    this.host = host;
    // Spring Data Redis blocks its caller's loop while it connects, so the cache cannot share that.
    this.cache =
        RdmaServer.create()
            .runOn(new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory()))
            .host(host)
            .handle(RespHandler.builder().include(Cache.create()).build());
    this.cachePort = cache.mode(TransportMode.TCP).bindNow(PATIENCE).port();
    this.properties =
        List.of(
            "--fleet.host=" + host,
            "--spring.data.redis.port=" + cachePort,
            "--fleet.back0=" + host + ":" + backs.get(0).grpcPort,
            "--fleet.back1=" + host + ":" + backs.get(1).grpcPort);
  }

  public static void main(String[] arguments) {
    try {
      new Rollout(arguments[0]).run(List.of(arguments).subList(1, arguments.length));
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
    Load load = new Load(host, fronts, backs, cutAndRestore.isEmpty() ? 10 : 1000);
    try (load) {
      settle(load, "all on TCP", allPorts());
      cache.port(cachePort).bindNow(PATIENCE);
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
    // A call that failed in a cut may have been counted.
    if (cutAndRestore.isEmpty() && !String.valueOf(load.successes).equals(counted)) {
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
                        .port(port)
                        .mode(rdma ? TransportMode.RDMA : TransportMode.TCP))
                .timeout(PATIENCE)
                .build();
        client.call("SAY", "hello").doFinally(signal -> client.dispose()).block();
      }
    }
  }

  private void cut(Load load, String cut, String restore) throws IOException, InterruptedException {
    checkNoFailure(load);
    shell(cut);
    long cutNs = System.nanoTime();
    settle(load, "RDMA cut", allPorts(), cutNs);
    shell(restore);
    cache.port(cachePort).bindNow(PATIENCE);
    // A healthy connection to Redis is never closed, so it stays on TCP.
    settle(load, "RDMA restored", List.of(cachePort), cutNs);
  }

  private static void shell(String command) throws IOException, InterruptedException {
    if (new ProcessBuilder("bash", "-c", command).inheritIO().start().waitFor() != 0) {
      throw new IOException("This failed: " + command);
    }
  }

  private void settle(Load load, String stage, List<Integer> onTcp)
      throws IOException, InterruptedException {
    settle(load, stage, onTcp, beganNs);
  }

  /**
   * Waits until calls succeed, with TCP connections to just these ports. Calls from before {@code
   * sinceNs} may fail.
   */
  private void settle(Load load, String stage, List<Integer> onTcp, long sinceNs)
      throws IOException, InterruptedException {
    long endNs = System.nanoTime() + PATIENCE.toNanos();
    long wanted = load.successes.get() + 20;
    List<Integer> ports = allPorts();
    List<Integer> used;
    do {
      Thread.sleep(200);
      load.failures.removeIf(failure -> failure.startedNs() - sinceNs < 0);
      checkNoFailure(load);
      used = ports.stream().filter(portsWithTcpConnections()::contains).toList();
      if (System.nanoTime() - endNs > 0) {
        throw new AssertionError(
            "At '"
                + stage
                + "', TCP is in use at "
                + used
                + " of "
                + ports
                + ", after "
                + load.successes
                + " calls");
      }
    } while (load.successes.get() < wanted || !used.equals(onTcp));
    System.out.println(stage + ": " + load.successes + " calls so far");
  }

  private List<Integer> backPorts() {
    return backs.stream().flatMap(back -> Stream.of(back.httpPort, back.grpcPort)).toList();
  }

  private List<Integer> allPorts() {
    return Stream.concat(Stream.of(cachePort), backPorts().stream()).toList();
  }

  private static void checkNoFailure(Load load) {
    Load.Failure first = load.failures.peek();
    if (first != null) {
      throw new AssertionError(load.failures.size() + " calls failed", first.cause());
    }
  }

  /** Asks the kernel, so that the answer does not depend on the library under test. */
  private static Set<Integer> portsWithTcpConnections() throws IOException {
    Set<Integer> ports = new HashSet<>();
    for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
      for (String line : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
        String[] fields = line.strip().split("\\s+", -1);
        if (fields[3].equals("01")) {
          ports.add(Integer.parseInt(fields[2].substring(fields[2].indexOf(':') + 1), 16));
        }
      }
    }
    return ports;
  }
}
