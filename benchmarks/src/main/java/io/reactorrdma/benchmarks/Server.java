package io.reactorrdma.benchmarks;

import java.io.IOException;

/**
 * A program under {@code benchmarks/supervise}, on the servers' host.
 *
 * @param ready what it printed after saying that it was ready
 */
record Server(Program program, String ready) {
  long cpuNs() throws IOException, InterruptedException {
    program.tell("");
    return Long.parseLong(program.await("cpu-ns", 0));
  }

  long residentBytes() throws IOException, InterruptedException {
    program.tell("resident");
    return 1024 * Long.parseLong(program.await("resident-kib", 0));
  }

  /** Returns the first port in a {@code Ready} line of {@code bin/reactor-rdma}. */
  String port() {
    return ready.replaceFirst("\\S*:(\\d+) .*", "$1");
  }
}
