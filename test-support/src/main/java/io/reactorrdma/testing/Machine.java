package io.reactorrdma.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;

/** Where the tests are running: on the host, or in the lab's much slower guest. */
public final class Machine {
  /** How long to wait for something that must happen. It bounds a hang; it measures nothing. */
  public static final Duration PATIENCE =
      Duration.ofSeconds(
          Integer.getInteger("patience", System.getenv("RDMA_ADDR") == null ? 60 : 240));

  private Machine() {}

  /** Returns the address of the lab's device. Outside the lab this fails: lab tests never skip. */
  public static String labAddress() {
    String address = System.getenv("RDMA_ADDR");
    if (address == null) {
      throw new IllegalStateException("This test needs the lab: run it with bin/test-lab");
    }
    return address;
  }

  /** Returns the top folder of the checkout. */
  public static Path projectRoot() {
    return Path.of(System.getProperty("project.root", ".")).toAbsolutePath();
  }

  /** Returns the path of a Valkey program with RDMA support, such as {@code valkey-server}. */
  public static String valkey(String program) {
    String folder = System.getenv("VALKEY_BIN");
    return (folder == null ? folderPrintedBy("bin/valkey-rdma") : Path.of(folder))
        .resolve(program)
        .toString();
  }

  /** Runs a script of the checkout that builds something once, and prints its folder last. */
  static Path folderPrintedBy(String script) {
    try (Child child = Child.start(projectRoot().resolve(script).toString())) {
      String[] lines = child.awaitSuccess(Duration.ofMinutes(20)).strip().split("\n", -1);
      return Path.of(lines[lines.length - 1]);
    }
  }

  /** Returns a loopback TCP port that was free a moment ago. */
  public static int freePort() {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
