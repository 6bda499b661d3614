package io.reactorrdma.cli.client;

import io.reactorrdma.cli.common.ArgumentBytes;
import io.reactorrdma.cli.common.Subcommand;
import io.reactorrdma.cli.common.TimeSpan;
import io.reactorrdma.cli.common.Usage;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Sends commands and shows the replies, as valkey-cli does. Owned by the main thread. */
@Command(
    name = "cli",
    abbreviateSynopsis = true,
    description = "Send a command, or those on standard input, to a Valkey or reactor-rdma server.")
public final class CliCommand extends Subcommand {
  @Mixin final ServerOptions target = new ServerOptions();

  @Option(names = "-2", description = "Use RESP2, even with --json.")
  boolean resp2;

  @Option(names = "-3", description = "Use RESP3.")
  boolean resp3;

  @Option(names = "-x", description = "Read the last argument from standard input.")
  boolean lastFromInput;

  @Option(names = "-r", paramLabel = "N", description = "Run the command N times; -1 is for ever.")
  long repeat = 1;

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
  int count = 10;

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

  Streams streams = Streams.ofProcess();

  @Override
  protected void check(Usage usage) {
    target.check(usage);
    usage.atMostOne("-2", "-3");
    Usage.require(
        Stream.of(scan, pipe, latency, !command.isEmpty()).filter(chosen -> chosen).count() <= 1,
        "Choose one of --scan, --pipe, --latency and a command");
    if (command.isEmpty()) {
      Usage.require(!usage.has("-r"), "-r needs a command, as in: cli -r 5 -i 1 PING");
      Usage.require(!lastFromInput, "-x needs a command, as in: cli -x SET key < file");
    }
    Usage.require(scan || !usage.has("--pattern", "--count"), "--pattern and --count need --scan");
    Usage.require(count > 0, "--count must be 1 or more");
  }

  @Override
  protected boolean run() throws IOException, InterruptedException {
    boolean bare = raw != null ? raw : !streams.outIsTerminal();
    ReplyFormat format = json ? ReplyFormat.JSON : bare ? ReplyFormat.RAW : ReplyFormat.TYPED;
    try (Conversation server = target.open()) {
      chooseProtocol(server);
      if (pipe) {
        return new PipeMode(server, streams, pipeTimeout).run();
      } else if (scan) {
        new ScanMode(pattern, count, interval).run(server, streams, format);
      } else if (latency) {
        LatencyMode.run(
            server, streams, format, interval.isZero() ? Duration.ofSeconds(1) : interval);
      } else {
        Session session = new Session(server, streams, format, interval, target.database);
        return command.isEmpty()
            ? session.runLines(target.address())
            : session.repeat(repeat, words());
      }
      return true;
    }
  }

  private void chooseProtocol(Conversation server) throws IOException {
    if (resp3) {
      server.require("HELLO", "3");
    } else if (json && !resp2) {
      // Only RESP3 tells a map from an array, but JSON can do without.
      RespValue reply = server.call("HELLO", "3");
      if (reply.isError()) {
        streams.err().println("HELLO 3 failed: " + Text.printable(reply.asString()));
      }
    }
  }

  private byte[][] words() throws IOException {
    List<byte[]> words = new ArrayList<>(command.stream().map(ArgumentBytes::of).toList());
    if (lastFromInput) {
      words.add(streams.in().readAllBytes());
    }
    return words.toArray(new byte[0][]);
  }
}
