package io.reactorrdma.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Child;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/** A running {@code PeerProgram}: classes that were compiled against a release, on some build. */
final class Peer implements AutoCloseable {
  private static final String MAIN = "io.reactorrdma.compatibility.peer.PeerProgram";

  private final Child child;
  private int requests;

  Peer(Release compiledAgainst, Build build, List<String> jvmOptions) {
    child = Child.start(build.onCommandJar(jvmOptions, compiledAgainst.programs(), MAIN));
  }

  /** Has the peer start an action, and returns the mark that its answer will carry. */
  String start(String action, String mode, String host, int port, String... arguments) {
    String mark = "#" + ++requests + ":";
    String request = String.join(" ", mark, action, mode, host, Integer.toString(port));
    try {
      child.tell((request + " " + String.join(" ", arguments)).strip());
    } catch (IOException e) {
      throw new UncheckedIOException(child.output(), e);
    }
    return mark;
  }

  boolean hasAnswered(String mark) {
    return child.output().contains(mark);
  }

  /** Returns whether the request has failed, or the program has died. */
  boolean hasFailed(String mark) {
    return child.output().contains(mark + " failed") || !child.process().isAlive();
  }

  /** Waits for an answer, which may tell of a failure. */
  String answer(String mark) {
    String line = child.awaitLine(mark);
    return line.substring(line.indexOf(mark) + mark.length()).strip();
  }

  /** Waits for an action to succeed, and returns its result. */
  String result(String mark) {
    String answer = answer(mark);
    assertThat(answer).as(child::output).doesNotStartWith("failed");
    return answer;
  }

  String ask(String action, String mode, String host, int port, String... arguments) {
    return result(start(action, mode, host, port, arguments));
  }

  /** Has the peer listen on a free port, and returns the port. */
  int listen(String action, String mode, String host) {
    return Integer.parseInt(ask(action, mode, host, 0));
  }

  /** Lets the process end by itself. */
  void stop() throws IOException {
    child.process().getOutputStream().close();
    child.awaitSuccess();
  }

  /** Kills the process, which therefore leaves its files behind. */
  @Override
  public void close() {
    child.close();
  }
}
