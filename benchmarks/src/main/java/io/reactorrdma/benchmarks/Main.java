package io.reactorrdma.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The harness. {@code benchmarks/run} has checked its arguments. */
public final class Main {
  private Main() {}

  /**
   * Takes the checkout, the folder for results, the servers' address, the command that reaches
   * their host, and names joined by commas; then, optionally, the fields of a {@link Plan}.
   */
  public static void main(String[] arguments) throws InterruptedException {
    System.setOut(new PrintStream(System.out, true, UTF_8));
    Site site = new Site(Path.of(arguments[0]), arguments[2], arguments[3]);
    List<String> numbers = List.of(arguments).subList(5, arguments.length);
    StringBuilder table = new StringBuilder();
    boolean failed = false;
    for (String name : arguments[4].split(",", -1)) {
      try {
        Path out = Files.createDirectories(Path.of(arguments[1]));
        Benchmark benchmark = Benchmark.named(name);
        table.append(run(benchmark, benchmark.plan().overriddenBy(numbers), site, out));
      } catch (IOException | IllegalStateException e) {
        System.err.println("The benchmark " + name + " failed: " + e.getMessage());
        failed = true;
      }
    }
    if (!table.isEmpty()) {
      System.out.println(Report.MARKDOWN_HEAD + table);
      System.out.println("The JSON, Markdown and SVG files are in " + arguments[1]);
    }
    System.exit(failed ? 1 : 0);
  }

  /** Returns the benchmark's rows of the table. */
  private static String run(Benchmark benchmark, Plan plan, Site site, Path out)
      throws IOException, InterruptedException {
    String name = benchmark.name();
    System.out.printf(
        "== %s: %d rounds of %d ms after %d ms of warm-up; %s%n",
        name, plan.rounds(), plan.measureMs(), plan.warmUpMs(), site.machine());
    site.rdmaFabric(); // Fails now, not after starting programs, if a device is lacking.
    Lineup lineup = benchmark.method().measure(site, plan);
    Report report = new Report(name, site.machine(), plan, lineup);
    System.out.println(report.toText());
    Files.writeString(out.resolve(name + ".json"), report.toJson());
    Files.writeString(out.resolve(name + ".md"), Report.MARKDOWN_HEAD + report.toMarkdown());
    Optional<String> chart = Chart.draw(name, lineup.contenders());
    if (chart.isPresent()) {
      Files.writeString(out.resolve(name + ".svg"), chart.get());
    }
    return report.toMarkdown();
  }
}
