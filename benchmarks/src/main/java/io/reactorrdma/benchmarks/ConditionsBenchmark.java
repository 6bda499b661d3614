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

/**
 * HTTP and gRPC calls from blocking callers, in each condition that an application meets. A row is
 * beside the better socket, and beside the floor: both ends on one loop, with no transport.
 */
final class ConditionsBenchmark {
  /** A JVM's first phase, and the warm-up after it, each last this many of the plan's warm-ups. */
  private static final int LONG_PHASE = 5;

  private static final int IDLE_PHASE = 30;
  private static final long BURST_MS = 100;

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
    List<Field> fields = new ArrayList<>();
    for (Library library : LIBRARIES) {
      Field field = new Field(library.name, new ArrayList<>());
      measurePlain(library, field);
      fields.add(field);
    }
    long idleEndNs = System.nanoTime() + plan.warmUpMs() * IDLE_PHASE * 1_000_000;
    for (Library library : LIBRARIES) {
      if (wanted.test(library.name + ", TLS")) {
        try (Rig own = new Rig(rig.site)) {
          Field field = new Field(library.name, start(own, library, "-D" + Tls.PROPERTY + "=true"));
          row(field, "TLS", warm(LONG_PHASE + 2), Metric.RATE, 1, calls(ONE_CALLER));
        }
      }
    }
    for (Field field : fields) {
      String burst = "a burst after " + plan.warmUpMs() * IDLE_PHASE / 1000 + " s idle";
      if (wanted.test(field.library + ", " + burst)) {
        TimeUnit.NANOSECONDS.sleep(idleEndNs - System.nanoTime());
        row(field, burst, new Plan(1, 0, BURST_MS), Metric.RATE, 1, calls(ONE_CALLER));
      }
    }
    return new Lineup(rows);
  }

  private void measurePlain(Library library, Field field) throws IOException, InterruptedException {
    field.pairs.addAll(start(rig, library));
    long firstMs = Math.max(1, LONG_PHASE * plan.warmUpMs());
    String first = "a JVM's first " + firstMs / 1000 + " s";
    row(field, first, new Plan(1, 0, firstMs), Metric.RATE, 1, calls(ONE_CALLER));
    row(field, "warm, one caller", warm(LONG_PHASE), Metric.RATE, 2, calls(ONE_CALLER));
    row(field, "calls 1 ms apart", plan, Metric.P50, 1, calls("100 1000 1 1"));
    Work crowded = client -> Hogs.beside(cores, client.trial(ONE_CALLER));
    row(field, "beside a busy thread for each core", plan, Metric.RATE, 1, crowded);
    if (Quota.isAvailable()) {
      Work limited = client -> Quota.ofHalfACore(client.processes(), client.trial(ONE_CALLER));
      row(field, "a quota of half a core", plan, Metric.RATE, 1, limited);
    } else {
      System.err.println("The row with a quota is left out, since this user cannot make a cgroup");
    }
    row(field, "16 callers", warm(2), Metric.RATE, 1.5, calls("100 0 16 1"));
    row(field, "1 MiB each way", warm(4), Metric.RATE, 1.5, calls((1 << 20) + " 0 1 1"));
    row(field, "1,000 active connections", warm(2), Metric.RATE, 1, calls("100 0 16 1000"));
    for (Pair pair : field.pairs) {
      pair.client.trial(ONE_CALLER).run(1); // Closes the other connections.
    }
  }

  private static Work calls(String variant) {
    return client -> client.trial(variant);
  }

  private Plan warm(int times) {
    return new Plan(plan.rounds(), times * plan.warmUpMs(), plan.measureMs());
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

  private void row(Field field, String condition, Plan plan, Metric metric, double aim, Work work)
      throws IOException, InterruptedException {
    String name = field.library + ", " + condition;
    if (!wanted.test(name)) {
      return;
    }
    System.err.println(name);
    List<Contender> all = new ArrayList<>();
    for (Pair pair : field.pairs) {
      all.add(pair.side.contender(" (" + condition + ")", work.on(pair.client)));
    }
    Lineup.run(all, plan);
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
