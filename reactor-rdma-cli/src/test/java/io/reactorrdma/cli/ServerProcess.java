package io.reactorrdma.cli;

import io.reactorrdma.cli.common.Password;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Machine;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.assertj.core.api.Assertions;

/** A running {@code serve} or valkey-server. */
public record ServerProcess(Child child, int port) implements AutoCloseable {
  /** The jar's manifest gives the first; the class path that tests use has no manifest. */
  public static final List<String> JVM_OPTIONS =
      List.of("--add-exports=java.base/sun.nio.ch=ALL-UNNAMED");

  /** Starts {@code serve} on a free port, unless the options name one. */
  public static ServerProcess serve(String... options) {
    return serve(launcher(List.of(), "serve", options));
  }

  public static ServerProcess serve(ProcessBuilder launcher) {
    if (!launcher.command().contains("--port")) {
      launcher.command().addAll(List.of("--port", "0"));
    }
    Child child = Child.start(launcher);
    Matcher port = Pattern.compile(":([0-9]+) \\(").matcher(awaitOrKill(child, "Ready"));
    Assertions.assertThat(port.find()).isTrue();
    return new ServerProcess(child, Integer.parseInt(port.group(1)));
  }

  /** Starts valkey-server on a TCP port of the loopback address. Later options win. */
  public static ServerProcess valkey(int port, String... options) {
    List<String> command = new ArrayList<>(List.of(Machine.valkey("valkey-server")));
    command.addAll(List.of("--bind", "127.0.0.1", "--port", "" + port, "--save", ""));
    command.addAll(List.of(options));
    Child child = Child.start(new ProcessBuilder(command));
    awaitOrKill(child, "Ready to accept connections");
    return new ServerProcess(child, port);
  }

  /** Returns the command line of {@code reactor-rdma}, with no password in its environment. */
  public static ProcessBuilder launcher(
      List<String> jvmOptions, String subcommand, String... options) {
    List<String> all = new ArrayList<>(JVM_OPTIONS);
    all.addAll(jvmOptions);
    ProcessBuilder launcher = new ProcessBuilder(Child.javaCommand(all, Main.class, subcommand));
    launcher.command().addAll(List.of(options));
    launcher.environment().remove(Password.VARIABLE);
    return launcher;
  }

  private static String awaitOrKill(Child child, String text) {
    try {
      return child.awaitLine(text);
    } catch (RuntimeException | AssertionError e) {
      child.close();
      throw e;
    }
  }

  /** Stops the server as an operator would, and fails if it reported a leaked buffer. */
  @Override
  public void close() {
    try (child) {
      child.process().destroy();
      child.awaitExit();
      Assertions.assertThat(child.output()).doesNotContain("LEAK:");
    }
  }
}
