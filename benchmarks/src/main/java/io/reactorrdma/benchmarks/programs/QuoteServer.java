package io.reactorrdma.benchmarks.programs;

import java.io.IOException;

/** Serves {@link Quoting}. Takes the host. */
public final class QuoteServer {
  private QuoteServer() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    System.out.println("Ready " + Quoting.chosen().serve(arguments[0]));
    Thread.currentThread().join();
  }
}
