package io.reactorrdma.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.util.NetUtil;
import io.reactorrdma.cli.options.ArgumentBytes;
import io.reactorrdma.cli.options.Password;
import io.reactorrdma.cli.options.PortNumber;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.Text;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import reactor.netty.Connection;
import reactor.netty.tcp.TcpClient;

/** Sends commands and shows the replies, as valkey-cli does. Owned by the main thread. */
@Command(
    name = "cli",
    sortOptions = false,
    description = "Send a command, or those on standard input, to a Valkey or reactor-rdma server.")
public final class CliCommand implements Callable<Integer> {
  private static final Set<String> ENDLESS =
      Set.of("subscribe", "psubscribe", "ssubscribe", "monitor");

  @Option(names = "-h", paramLabel = "HOST", description = "Server's address. Default: 127.0.0.1.")
  String host = "127.0.0.1";

  @Option(
      names = "-p",
      paramLabel = "PORT",
      converter = PortNumber.class,
      description = "Server's port. Default: 6379.")
  int port = 6379;

  @Option(names = "--tcp", description = "Use TCP instead of RDMA.")
  boolean tcp;

  @Option(
      names = {"-a", "--pass"},
      paramLabel = "PASSWORD",
      description = "Password. " + Password.VARIABLE + " sets it too, out of sight of other users.")
  @Nullable String passwordOption;

  @Option(names = "--user", paramLabel = "USER", description = "User to log in as.")
  @Nullable String user;

  @Option(names = "-n", paramLabel = "DB", description = "Database to select.")
  String database = "0";

  @Option(names = "-3", description = "Use RESP3.")
  boolean resp3;

  @Option(names = "-x", description = "Read the last argument from standard input.")
  boolean lastFromInput;

  @Option(
      names = "--raw",
      negatable = true,
      description = "Show bare values. Default: unless output is a terminal.")
  @Nullable Boolean raw;

  @Parameters(paramLabel = "COMMAND", description = "A command and its arguments.")
  List<String> command = new ArrayList<>();

  // Unlike System.out, this reports a closed pipe, which is how a subscription piped to head ends.
  private final OutputStream out = new FileOutputStream(FileDescriptor.out);
  private ReplyFormat format = ReplyFormat.RAW;
  private boolean failed;

  @Override
  public Integer call() throws IOException {
    if (lastFromInput && command.isEmpty()) {
      throw new IllegalArgumentException("-x needs a command, as in: cli -x SET key < file");
    }
    format = (raw == null ? !isTerminal(1) : raw) ? ReplyFormat.RAW : ReplyFormat.TYPED;
    try (Conversation server = new Conversation(connect())) {
      shakeHands(server);
      if (command.isEmpty()) {
        runLines(server, isTerminal(0));
      } else {
        List<byte[]> words = new ArrayList<>(command.stream().map(ArgumentBytes::of).toList());
        if (lastFromInput) {
          words.add(System.in.readAllBytes());
        }
        run(server, words.toArray(new byte[0][]));
      }
    }
    return failed ? 1 : 0;
  }

  private Connection connect() throws IOException {
    try {
      InetSocketAddress remote = new InetSocketAddress(InetAddress.getByName(host), port);
      return tcp
          ? TcpClient.newConnection().remoteAddress(() -> remote).connectNow()
          : RdmaClient.create().remoteAddress(() -> remote).connectNow();
    } catch (UnknownHostException e) {
      throw new IOException("-h takes the server's IP address or host name", e);
    } catch (RuntimeException e) {
      throw new IOException(
          "Cannot connect to "
              + address()
              + " over "
              + (tcp ? "TCP" : "RDMA")
              + ": "
              + Doctor.describe(e)
              + (tcp
                  ? " (check -h and -p, and that the server is running)"
                  : " (for a server on TCP only, pass --tcp)"));
    }
  }

  private void shakeHands(Conversation server) throws IOException {
    String password = Password.from(passwordOption);
    if (password != null && user != null) {
      require(server, "AUTH", user, password);
    } else if (password != null) {
      require(server, "AUTH", password);
    } else if (user != null) {
      throw new IllegalArgumentException("--user needs a password; give it with -a");
    }
    if (resp3) {
      require(server, "HELLO", "3");
    }
    if (!database.equals("0")) {
      require(server, "SELECT", database);
    }
  }

  private static void require(Conversation server, String... words) throws IOException {
    server.send(Arrays.stream(words).map(ArgumentBytes::of).toArray(byte[][]::new));
    RespValue reply = server.read();
    if (reply.isError()) {
      throw new IOException(words[0] + " failed: " + reply.asString());
    }
  }

  private void runLines(Conversation server, boolean prompt) throws IOException {
    CommandLines lines = new CommandLines(System.in);
    while (true) {
      if (prompt) {
        out.write(
            (address() + (database.equals("0") ? "" : "[" + database + "]") + "> ")
                .getBytes(UTF_8));
      }
      byte[][] words;
      try {
        words = lines.next();
      } catch (RespProtocolException e) {
        System.err.println(
            "reactor-rdma: line "
                + lines.lineNumber()
                + " was skipped, as a quote in it is not closed");
        failed = true;
        continue;
      }
      if (words == null || (words.length == 1 && Set.of("quit", "exit").contains(name(words)))) {
        // At a prompt, the person has seen each error and dealt with it.
        failed &= !prompt;
        return;
      } else if (words.length > 0) {
        run(server, words);
      }
    }
  }

  private void run(Conversation server, byte[][] words) throws IOException {
    String name = name(words);
    server.send(words);
    // These are confirmed once for each channel, and in RESP3 by pushes.
    boolean confirmed = name.matches("[ps]?(un)?subscribe");
    long replies = ENDLESS.contains(name) ? Long.MAX_VALUE : confirmed ? words.length - 1 : 1;
    RespValue reply;
    do {
      reply = server.read();
      out.write(show(reply, words));
      replies -= confirmed || !(reply.plain() instanceof RespValue.Push) ? 1 : 0;
    } while (replies > 0 && !reply.isError());
    failed |= reply.isError();
    if (name.equals("select") && reply.equals(RespValue.ok()) && words.length == 2) {
      database = Text.printable(words[1], 10);
    } else if (name.equals("reset") && !reply.isError()) {
      database = "0";
    }
  }

  private byte[] show(RespValue reply, byte[][] words) {
    boolean report =
        (reply instanceof RespValue.BulkString || reply instanceof RespValue.Verbatim)
            && (name(words).equals("info")
                || (name(words).equals("client")
                    && words.length > 1
                    && (Text.equalsIgnoreCase(words[1], "list")
                        || Text.equalsIgnoreCase(words[1], "info"))));
    if (!report) {
      return format.format(reply);
    }
    return format == ReplyFormat.RAW
        ? reply.asBytes()
        : (ReplyFormat.lines(reply.asString()) + "\n").getBytes(UTF_8);
  }

  private String address() {
    return NetUtil.toSocketAddressString(host, port);
  }

  private static String name(byte[][] words) {
    return Text.printable(words[0], 32).toLowerCase(Locale.ROOT);
  }

  /**
   * {@code System.console()} speaks only for input and output together, so Linux is asked first.
   */
  @SuppressWarnings("SystemConsoleNull")
  private static boolean isTerminal(int descriptor) {
    try {
      String device = Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor)).toString();
      return device.matches("/dev/(pts/|tty|console).*");
    } catch (IOException notLinux) {
      return System.console() != null;
    }
  }
}
