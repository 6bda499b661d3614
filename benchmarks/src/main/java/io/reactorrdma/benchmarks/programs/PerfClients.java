package io.reactorrdma.benchmarks.programs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.cli.Main;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.StringWriter;
import picocli.CommandLine;

/**
 * Runs {@code perf client} with each line of its input as the options, and prints {@code Result}
 * and the JSON. All runs share this JVM, so that the first ones warm it up.
 */
public final class PerfClients {
  private PerfClients() {}

  public static void main(String[] arguments) throws IOException {
    BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    CommandLine command = new CommandLine(Main.class);
    System.out.println("Ready");
    for (String order; (order = orders.readLine()) != null; ) {
      StringWriter json = new StringWriter();
      command.setOut(new PrintWriter(json));
      if (command.execute(("perf client --json " + order).split(" ", -1)) != 0) {
        System.exit(1);
      }
      System.out.println("Result " + json.toString().replace('\n', ' '));
    }
  }
}
