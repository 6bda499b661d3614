package io.reactorrdma.faults;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** One of two guests of the lab that share a link, as the host sees it. */
final class LinkedGuest implements AutoCloseable {
  private static final Duration LIMIT = PATIENCE.multipliedBy(4);

  private final Child lab;
  private final Path orders;
  private int lastOrder;
  private int forgotten;

  private LinkedGuest(Path link, int host, Path orders, List<String> command) {
    ProcessBuilder builder = new ProcessBuilder(Machine.projectRoot() + "/bin/rdma-lab");
    builder.command().addAll(command);
    builder.directory(Machine.projectRoot().toFile());
    builder.environment().put("RDMA_LAB_LINK", link.toString());
    builder.environment().put("RDMA_LAB_HOST", "" + host);
    builder.environment().put("RDMA_LAB_NFT", "true");
    builder.environment().put("RDMA_LAB_MEMORY", "2G");
    builder.environment().put("RDMA_LAB_TIMEOUT", "1800");
    this.orders = orders;
    this.lab = Child.start(builder);
  }

  /** Boots a guest that runs a {@link Node}. */
  static LinkedGuest node(Path link, int host) throws IOException {
    // Of the host's folders, the guest sees changes only in the one that it starts in.
    Path orders =
        Files.createTempDirectory(
            Machine.projectRoot().resolve("test-support/fleet/target"), "orders");
    List<String> options =
        List.of("-Xmx512m", "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote");
    return new LinkedGuest(
        link, host, orders, Child.javaCommand(options, Node.class, orders.toString()));
  }

  /** Boots a guest that runs a shell command, and takes no orders. */
  static LinkedGuest shell(Path link, int host, String command) {
    return new LinkedGuest(link, host, null, List.of("bash", "-c", command));
  }

  /** Has the node carry out an order, and returns its answer. */
  String ask(String order) {
    int number = ++lastOrder;
    try {
      Path draft = Files.writeString(orders.resolve("draft"), order);
      Files.move(draft, orders.resolve("" + number));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    String answer = awaitReport("answer " + number + ":");
    assertThat(answer).as(order).doesNotStartWith(Node.FAILED);
    return answer;
  }

  long count(String order) {
    return Long.parseLong(ask(order));
  }

  /** Waits for a line with {@code label}, and returns what follows that. */
  String awaitReport(String label) {
    long deadlineNs = System.nanoTime() + LIMIT.toNanos();
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(50))
        .forever()
        .until(
            () ->
                report(label).isPresent()
                    || !lab.process().isAlive()
                    || System.nanoTime() > deadlineNs);
    return report(label)
        .orElseThrow(() -> new AssertionError("No '" + label + "' in:\n" + recentOutput()));
  }

  private Optional<String> report(String label) {
    return recentOutput()
        .lines()
        .filter(line -> line.contains(label))
        .map(line -> line.substring(line.indexOf(label) + label.length()).strip())
        .findFirst();
  }

  /** Returns the whole lines printed since the last call of {@link #forgetOutput}. */
  String recentOutput() {
    String output = lab.output();
    return output.substring(forgotten, output.lastIndexOf('\n') + 1);
  }

  void forgetOutput() {
    forgotten += recentOutput().length();
  }

  /** Cuts the guest's power, so that its kernel cannot say goodbye. */
  void kill() {
    List<ProcessHandle> emulators =
        lab.process()
            .descendants()
            .filter(process -> process.info().command().orElse("").contains("qemu-system"))
            .toList();
    emulators.forEach(ProcessHandle::destroyForcibly);
  }

  @Override
  public void close() {
    kill();
    try (lab) {
      lab.awaitExit();
    }
  }
}
