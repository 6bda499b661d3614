package io.reactorrdma.benchmarks;

import static io.reactorrdma.benchmarks.Comparison.NO_TARGET;

import io.reactorrdma.benchmarks.programs.GrpcClient;
import io.reactorrdma.benchmarks.programs.GrpcServer;
import io.reactorrdma.benchmarks.programs.HttpEchoClient;
import io.reactorrdma.benchmarks.programs.HttpEchoServer;
import io.reactorrdma.benchmarks.programs.Tls;
import io.reactorrdma.benchmarks.programs.Transport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * HTTP and gRPC calls from blocking callers, in each condition that an application meets. A row is
 * beside the better socket, and beside the floor: both ends on one loop, with no transport.
 */
final class ConditionsBenchmark {
  // Each is a number of the plan's warm-ups.
  private static final int FIRST_PHASE = 5;
  private static final int LONGEST_WARM_UP = 12;
  private static final int IDLE_PHASE = 30;
  private static final long BURST_MS = 100;

  /** Beside busy threads a round depends on where the threads land, so there are more of them. */
  private static final int BUSY_ROUNDS = 3;

  /** Where even the floor misses a target, this share of the floor takes its place. */
  private static final double NEAR_THE_FLOOR = 0.85;

  private static final String ONE_CALLER = "100 0 1 1";

  private record Library(String name, Class<?> server, Class<?> client) {}

  private static final List<Library> LIBRARIES =
      List.of(
          new Library("HTTP/1.1", HttpEchoServer.class, HttpEchoClient.class),
          new Library("gRPC", GrpcServer.class, GrpcClient.class));

  /** A library's server and client, on one transport. */
  private record Pair(Contestant side, Client client) {}

  /** A library on each transport: ours first, and the floor last. */
  private record Field(String library, List<Pair> pairs) {}

  /** A field in one condition. The contenders are in the order of its pairs. */
  private record Row(String name, List<Contender> contenders) {}

  private interface Work {
    Contender.Trial on(Client client);
  }

  private final Rig rig;
  private final Plan plan;
  private final int cores = Runtime.getRuntime().availableProcessors();
  private final Predicate<String> wanted =
      Pattern.compile(System.getenv().getOrDefault("ROWS", "")).asPredicate();
  private final List<Comparison> rows = new ArrayList<>();

  private ConditionsBenchmark(Rig rig, Plan plan) {
    this.rig = rig;
    this.plan = plan;
  }

  static Lineup measure(Site site, Plan plan) throws IOException, InterruptedException {
    if (!site.isLoopback()) {
      throw new IOException("Its floor and its quota need both ends on this host; drop --server");
    }
    try (Rig rig = new Rig(site)) {
      return new ConditionsBenchmark(rig, plan).measureAll();
    }
  }

  private Lineup measureAll() throws IOException, InterruptedException {
    List<Row> bursts = new ArrayList<>();
    String idle = "a burst after " + plan.warmUpMs() * IDLE_PHASE / 1000 + " s idle";
    for (Library library : LIBRARIES) {
      Field field = new Field(library.name, start(rig, library));
      measurePlain(field);
      Row burst = row(field, idle, calls(ONE_CALLER));
      if (burst != null) {
        warmUp(field, burst); // Closes the other connections too.
        bursts.add(burst);
      }
    }
    // The rows with TLS have JVMs of their own, so they fill the time for which the others idle.
    for (int round = 0; round <= LIBRARIES.size(); round++) {
      long idleEndNs = System.nanoTime() + plan.warmUpMs() * IDLE_PHASE * 1_000_000;
      if (round < LIBRARIES.size()) {
        measureWithTls(LIBRARIES.get(round));
      }
      for (Row burst : bursts) {
        TimeUnit.NANOSECONDS.sleep(idleEndNs - System.nanoTime());
        List<Contender> order = new ArrayList<>(burst.contenders);
        Collections.rotate(order, -round);
        Lineup.run(order, new Plan(1, 0, BURST_MS));
      }
    }
    bursts.forEach(burst -> report(burst, Metric.RATE, 1));
    return new Lineup(rows);
  }

  private void measurePlain(Field field) throws IOException, InterruptedException {
    long firstMs = Math.max(1, FIRST_PHASE * plan.warmUpMs());
    Row first = row(field, "a JVM's first " + firstMs / 1000 + " s", calls(ONE_CALLER));
    if (first != null) {
      Lineup.run(first.contenders, new Plan(1, 0, firstMs));
      report(first, Metric.RATE, 1);
    }
    measure(field, "warm, one caller", Metric.RATE, 2, calls(ONE_CALLER));
    measure(field, "calls 1 ms apart", Metric.P50, 1, calls("100 1000 1 1"));
    Work crowded = client -> Hogs.beside(cores, client.trial(ONE_CALLER));
    Row busy = row(field, "beside a busy thread for each core", crowded);
    measure(field, busy, BUSY_ROUNDS * plan.rounds(), Metric.RATE, 1);
    if (Quota.isAvailable()) {
      Work limited = client -> Quota.ofHalfACore(client.processes(), client.trial(ONE_CALLER));
      measure(field, "a quota of half a core", Metric.RATE, 1, limited);
    } else {
      System.err.println("The row with a quota is left out, since this user cannot make a cgroup");
    }
    measure(field, "16 callers", Metric.RATE, 1.5, calls("100 0 16 1"));
    measure(field, "1 MiB each way", Metric.RATE, 1.5, calls((1 << 20) + " 0 1 1"));
    measure(field, "1,000 active connections", Metric.RATE, 1, calls("100 0 16 1000"));
  }

  private void measureWithTls(Library library) throws IOException, InterruptedException {
    if (wanted.test(library.name + ", TLS")) {
      try (Rig own = new Rig(rig.site)) {
        Field field = new Field(library.name, start(own, library, "-D" + Tls.PROPERTY + "=true"));
        measure(field, "TLS", Metric.RATE, 1, calls(ONE_CALLER));
      }
    }
  }

  private static Work calls(String variant) {
    return client -> client.trial(variant);
  }

  private static List<Pair> start(Rig rig, Library library, String... options)
      throws IOException, InterruptedException {
    List<Pair> pairs = new ArrayList<>();
    for (Transport transport : List.of(Transport.RDMA, Transport.EPOLL, Transport.UNIX)) {
      Contestant side = new Contestant(rig, library.name, transport, List.of(options));
      pairs.add(new Pair(side, side.pair(library.server, library.client)));
    }
    Contestant floor = new Contestant(rig, library.name, Transport.LOCAL, List.of(options));
    List<String> command = Rig.java(floor.options(), library.client, rig.site.host(), "1", "LOCAL");
    pairs.add(new Pair(floor, rig.client(command, null)));
    return pairs;
  }

  /** Returns null for a row that is not wanted. */
  private @Nullable Row row(Field field, String condition, Work work) throws IOException {
    Row row = new Row(field.library + ", " + condition, new ArrayList<>());
    for (Pair pair : field.pairs) {
      row.contenders.add(pair.side.contender(" (" + condition + ")", work.on(pair.client)));
    }
    return wanted.test(row.name) ? row : null;
  }

  private void measure(Field field, String condition, Metric metric, double aim, Work work)
      throws IOException, InterruptedException {
    measure(field, row(field, condition, work), plan.rounds(), metric, aim);
  }

  private void measure(Field field, @Nullable Row row, int rounds, Metric metric, double aim)
      throws IOException, InterruptedException {
    if (row != null) {
      warmUp(field, row);
      Lineup.run(row.contenders, new Plan(rounds, 0, plan.measureMs()));
      report(row, metric, aim);
    }
  }

  private void warmUp(Field field, Row row) throws IOException, InterruptedException {
    List<WarmUp> all = new ArrayList<>();
    for (int i = 0; i < field.pairs.size(); i++) {
      all.add(new WarmUp(row.contenders.get(i), field.pairs.get(i).client::compilersNs));
    }
    WarmUp.inTurn(all, Math.max(1, LONGEST_WARM_UP * plan.warmUpMs()));
  }

  private void report(Row row, Metric metric, double aim) {
    String name = row.name;
    List<Contender> all = row.contenders;
    Contender ours = all.get(0);
    Contender socket =
        Collections.min(
            all.subList(1, 3),
            Comparator.comparing(peer -> compare(name, metric, ours, peer, 0).result().median()));
    Comparison floor = compare(name + ": the floor", metric, all.get(3), socket, NO_TARGET);
    double ratio = compare(name, metric, ours, socket, NO_TARGET).result().median();
    double target = target(aim, floor.result().median(), ratio, cores);
    Comparison main = compare(name, metric, ours, socket, target);
    System.err.println(name + ": " + main.describeResult());
    rows.add(main);
    rows.add(Comparison.lower(name, Metric.P99, ours, socket, 1));
    rows.add(floor);
  }

  /**
   * On one core only the cost of the path counts, so there the aim is to be level. The floor's loop
   * sleeps, so we can beat it, and then it says nothing of what is possible.
   */
  static double target(double aim, double floor, double ours, int cores) {
    double wanted = cores == 1 ? 1 : aim;
    return floor >= wanted || floor < ours
        ? wanted
        : Math.max(1, Math.round(100 * NEAR_THE_FLOOR * floor) / 100.0);
  }

  private static Comparison compare(
      String work, Metric metric, Contender ours, Contender peer, double target) {
    return metric == Metric.RATE
        ? Comparison.higher(work, metric, ours, peer, target)
        : Comparison.lower(work, metric, ours, peer, target);
  }
}
