package io.reactorrdma.cli.client;

import io.reactorrdma.cli.options.ArgumentBytes;
import io.reactorrdma.cli.options.TimeSpan;
import io.reactorrdma.cli.options.Usage;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Sends commands and shows the replies, as valkey-cli does. Owned by the main thread. */
@Command(
    name = "cli",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = "Send a command, or those on standard input, to a Valkey or reactor-rdma server.")
public final class CliCommand implements Callable<Integer> {
  @Spec @Nullable CommandSpec spec;

  @Mixin final ServerOptions target = new ServerOptions();

  @Option(names = "-2", description = "Use RESP2, even with --json.")
  boolean resp2;

  @Option(names = "-3", description = "Use RESP3.")
  boolean resp3;

  @Option(names = "-x", description = "Read the last argument from standard input.")
  boolean lastFromInput;

  @Option(names = "-r", paramLabel = "N", description = "Run the command N times; -1 is for ever.")
  @Nullable Long repeat;

  @Option(
      names = "-i",
      paramLabel = "SECONDS",
      converter = TimeSpan.class,
      description =
          "Wait this long, such as 0.1, between commands. For --latency: sample this long.")
  Duration interval = Duration.ZERO;

  @Option(
      names = "--raw",
      negatable = true,
      description = "Show bare values. Default: unless output is a terminal.")
  @Nullable Boolean raw;

  @Option(names = "--json", description = "Show replies as JSON. Uses RESP3 if the server has it.")
  boolean json;

  @Option(names = "--scan", description = "List the keys, with SCAN.")
  boolean scan;

  @Option(names = "--pattern", paramLabel = "GLOB", description = "The keys that --scan lists.")
  @Nullable String pattern;

  @Option(names = "--count", paramLabel = "N", description = "COUNT for each SCAN. Default: 10.")
  @Nullable Integer count;

  @Option(
      names = "--pipe",
      description = "Send RESP or inline commands from standard input, in bulk.")
  boolean pipe;

  @Option(
      names = "--pipe-timeout",
      paramLabel = "SECONDS",
      converter = TimeSpan.class,
      description =
          "Once all is sent, give up after this long with no reply; 0 is never. Default: 30.")
  Duration pipeTimeout = Duration.ofSeconds(30);

  @Option(names = "--latency", description = "Time PING, in milliseconds.")
  boolean latency;

  @Parameters(paramLabel = "COMMAND", description = "A command and its arguments.")
  List<String> command = new ArrayList<>();

  @Override
  public Integer call() throws IOException, InterruptedException {
    try {
      check();
    } catch (IllegalArgumentException e) {
      throw new ParameterException(Objects.requireNonNull(spec).commandLine(), e.getMessage(), e);
    }
    Usage.require(
        !lastFromInput || !command.isEmpty(), "-x needs a command, as in: cli -x SET key < file");
    Streams streams = Streams.ofProcess();
    try (Conversation server = target.open()) {
      chooseProtocol(server, streams);
      return run(server, streams) ? 0 : 1;
    }
  }

  private void check() {
    target.check();
    Usage.require(!(resp2 && resp3), "Choose one of -2 and -3");
    Usage.require(
        Stream.of(scan, pipe, latency, !command.isEmpty()).filter(chosen -> chosen).count() <= 1,
        "Choose one of --scan, --pipe, --latency and a command");
    Usage.require(
        repeat == null || !command.isEmpty(), "-r needs a command, as in: cli -r 5 -i 1 PING");
    Usage.require(scan || (pattern == null && count == null), "--pattern and --count need --scan");
    Usage.require(count == null || count > 0, "--count must be 1 or more");
  }

  private void chooseProtocol(Conversation server, Streams streams) throws IOException {
    if (resp3) {
      server.require("HELLO", ArgumentBytes.of("3"));
    } else if (json && !resp2) {
      // Only RESP3 tells a map from an array, but JSON can do without.
      RespValue reply = server.call("HELLO", ArgumentBytes.of("3"));
      if (reply.isError()) {
        streams.err().println("HELLO 3 failed: " + Text.printable(reply.asString()));
      }
    }
  }

  /** Returns whether it succeeded. */
  private boolean run(Conversation server, Streams streams)
      throws IOException, InterruptedException {
    boolean bare = raw != null ? raw : !streams.outIsTerminal();
    ReplyFormat format = json ? ReplyFormat.JSON : bare ? ReplyFormat.RAW : ReplyFormat.TYPED;
    if (pipe) {
      return new PipeMode(server, streams, pipeTimeout).run();
    } else if (scan) {
      new ScanMode(pattern, count != null ? count : 10, interval).run(server, streams, format);
      return true;
    } else if (latency) {
      LatencyMode.run(
          server, streams, format, interval.isZero() ? Duration.ofSeconds(1) : interval);
      return true;
    }
    Session session = new Session(server, streams, format, interval, target.database);
    if (command.isEmpty()) {
      return LineLoop.run(session, streams, target.address());
    }
    List<byte[]> words = new ArrayList<>(command.stream().map(ArgumentBytes::of).toList());
    if (lastFromInput) {
      words.add(streams.in().readAllBytes());
    }
    session.repeat(repeat != null ? repeat : 1, words.toArray(new byte[0][]));
    return !session.sawError();
  }
}
