package io.reactorrdma.cli.serve;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.cli.RawClient;
import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.ReplyDecoder;
import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Sends the same bytes to {@code serve} and to valkey-server, and compares the bytes that return.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class DifferentialTest {
  private static final String MARK = "end-of-replies";
  private static final Set<String> UNORDERED =
      Set.of("KEYS", "SCAN", "HSCAN", "HGETALL", "HKEYS", "HVALS", "HRANDFIELD", "CONFIG");
  private static final Set<String> TIMES = Set.of("TTL", "PTTL", "EXPIRETIME", "PEXPIRETIME");

  @AutoClose private final ServerProcess ours = ServerProcess.serve();
  @AutoClose private final ServerProcess valkey = ServerProcess.valkey(Machine.freePort());

  private record Reply(String wire, RespValue value) {}

  int seeds() {
    return 4;
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void dataCommandsMatch(int version) throws IOException {
    compare(version, CommandGenerator.DATA, 600);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void connectionCommandsAmongDataCommandsMatch(int version) throws IOException {
    compare(
        version,
        Stream.concat(CommandGenerator.CONNECTION.stream(), CommandGenerator.DATA.stream())
            .toList(),
        400);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void pubSubMatches(int version) throws IOException {
    compare(version, CommandGenerator.PUB_SUB, 100);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void damagedRequestsGetTheSameRepliesAndCloses(int version) throws IOException {
    int closes = 0;
    for (int seed = 0; seed < 30 * seeds(); seed++) {
      // Whether the last PING is answered shows whether the server closed before the input ended.
      String wire =
          "FLUSHALL\r\nHELLO "
              + version
              + "\r\n"
              + new CommandGenerator(seed).damaged()
              + "\r\nPING\r\n";
      List<String> expected = untilEndOfInput(valkey, wire);
      assertThat(untilEndOfInput(ours, wire))
          .as(Text.quote(wire.getBytes(ISO_8859_1)))
          .isEqualTo(expected);
      closes += expected.get(expected.size() - 1).startsWith("-ERR Protocol error") ? 1 : 0;
    }
    assertThat(closes).isBetween(seeds(), 29 * seeds());
  }

  @Test
  void theServerClosesByItselfInTheSameCases() throws IOException {
    String line = "1".repeat(65_537);
    for (String wire :
        List.of(
            line,
            "*" + line.substring(1),
            "*1\r\n$" + line.substring(1),
            "*2147483648\r\n",
            "*1\r\n$536870913\r\n",
            "*1\r\n".repeat(100),
            "PING\r\nQUIT now\r\nPING\r\n",
            "POST / HTTP/1.1\r\n",
            "Host: a\r\nPING\r\n")) {
      assertThat(RawClient.exchange(ours, wire)).isEqualTo(RawClient.exchange(valkey, wire));
    }
  }

  @Test
  void loggingInMatches() throws IOException {
    List<String> templates =
        List.of(
            "AUTH user? password",
            "HELLO version? hello? hello?",
            "RESET",
            "GET key",
            "NOPE",
            "CLIENT GETNAME",
            "PING");
    String large = RawClient.command(List.of("ECHO", "x".repeat(16_385)));
    try (ServerProcess ourLocked = ServerProcess.serve("--requirepass", "secret");
        ServerProcess valkeyLocked =
            ServerProcess.valkey(Machine.freePort(), "--requirepass", "secret")) {
      List<String> scripts =
          new ArrayList<>(
              List.of("*11\r\n", "*1\r\n$16385\r\n", "AUTH secret\r\n" + large + "QUIT\r\n"));
      for (int seed = 0; seed < 10 * seeds(); seed++) {
        CommandGenerator generator = new CommandGenerator(seed);
        // Few, since Valkey drops a client that has over 1 KiB of replies waiting before it logs
        // in.
        scripts.add(
            String.join(
                    "",
                    Stream.generate(() -> RawClient.command(generator.next(templates)))
                        .limit(4)
                        .toList())
                + "QUIT\r\n");
      }
      for (String script : scripts) {
        assertThat(plain(RawClient.exchange(ourLocked, script)))
            .as(script)
            .isEqualTo(plain(RawClient.exchange(valkeyLocked, script)));
      }
    }
  }

  private void compare(int version, List<String> templates, int length) throws IOException {
    for (int seed = 0; seed < seeds(); seed++) {
      CommandGenerator generator = new CommandGenerator(1000L * version + seed);
      List<List<String>> commands =
          new ArrayList<>(List.of(List.of("FLUSHALL"), List.of("HELLO", "" + version)));
      Stream.generate(() -> generator.next(templates)).limit(length).forEach(commands::add);
      commands.add(List.of("RESET"));
      StringBuilder wire = new StringBuilder();
      commands.forEach(
          words -> wire.append(RawClient.command(words)).append("PING " + MARK + "\r\n"));
      List<List<Reply>> expected = byCommand(RawClient.exchange(valkey, wire + "QUIT\r\n"));
      List<List<Reply>> actual = byCommand(RawClient.exchange(ours, wire + "QUIT\r\n"));
      for (int i = 0; i < commands.size(); i++) {
        assertSame(
            commands.get(i),
            actual.get(i),
            expected.get(i),
            "seed " + seed + ", command " + i + ": " + commands.get(i));
      }
      assertThat(actual).hasSameSizeAs(expected);
    }
  }

  private static void assertSame(
      List<String> words, List<Reply> actual, List<Reply> expected, String where) {
    String name = words.get(0).toUpperCase(Locale.ROOT);
    RespValue first = expected.get(0).value;
    if (first.isError() || first.isNil()) {
      assertThat(texts(actual)).as(where).isEqualTo(texts(expected));
    } else if (TIMES.contains(name) && first.asLong() > 0) {
      long slack = name.startsWith("P") ? 600_000 : 600;
      assertThat(actual.get(0).value.asLong()).as(where).isCloseTo(first.asLong(), within(slack));
    } else if ((name.equals("CLIENT") && words.contains("ID"))
        || (name.equals("HRANDFIELD") && words.size() == 2)) {
      assertThat(actual.get(0).value).as(where).hasSameClassAs(first);
    } else if (UNORDERED.contains(name)
        || words.contains("CHANNELS")
        || name.equals("PUBLISH")
        || (name.endsWith("UNSUBSCRIBE") && words.size() == 1)) {
      assertThat(sortedLines(actual)).as(where).isEqualTo(sortedLines(expected));
      assertThat(actual.get(0).value).as(where).hasSameClassAs(first);
      if (name.equals("HGETALL")) {
        assertThat(actual.get(0).value.asMap()).as(where).isEqualTo(first.asMap());
      }
    } else {
      assertThat(texts(actual)).as(where).isEqualTo(texts(expected));
    }
  }

  private static List<String> untilEndOfInput(ServerProcess server, String wire)
      throws IOException {
    try (RawClient client = new RawClient(server)) {
      client.send(wire);
      client.endOutput();
      return plain(client.readToEnd());
    }
  }

  private static List<String> plain(String wire) {
    return texts(replies(wire));
  }

  private static List<String> sortedLines(List<Reply> replies) {
    return replies.stream().flatMap(reply -> reply.wire.lines()).sorted().toList();
  }

  /** The bytes of each reply, but for the server's identity and the bytes that our errors blank. */
  private static List<String> texts(List<Reply> replies) {
    return replies.stream()
        .map(
            reply -> {
              if (reply.value.isError()) {
                return "-" + Text.printable(reply.value.asString());
              } else if (!reply.wire.contains("\r\nmodules\r\n")) {
                return reply.wire;
              }
              Map<String, RespValue> hello = reply.value.asMap();
              Stream.of("server", "version", "id", "modules")
                  .forEach(field -> hello.replace(field, RespValue.nil()));
              return reply.wire.charAt(0) + hello.toString();
            })
        .toList();
  }

  private static List<List<Reply>> byCommand(String wire) {
    List<List<Reply>> groups = new ArrayList<>(List.of(new ArrayList<>()));
    for (Reply reply : replies(wire)) {
      if (reply.wire.contains(MARK)) {
        groups.add(new ArrayList<>());
      } else {
        groups.get(groups.size() - 1).add(reply);
      }
    }
    return groups;
  }

  private static List<Reply> replies(String wire) {
    ByteBuf bytes = Unpooled.wrappedBuffer(wire.getBytes(ISO_8859_1));
    ReplyDecoder decoder = new ReplyDecoder();
    List<Reply> replies = new ArrayList<>();
    while (bytes.isReadable()) {
      int start = bytes.readerIndex();
      RespValue value = decoder.decode(bytes);
      assertThat(value).as("a whole reply").isNotNull();
      replies.add(new Reply(wire.substring(start, bytes.readerIndex()), value));
    }
    return replies;
  }
}
