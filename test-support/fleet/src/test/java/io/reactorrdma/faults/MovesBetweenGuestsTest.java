package io.reactorrdma.faults;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Mode AUTO between two hosts, with every one of the {@link Protocols} busy. RDMA fails and
 * returns, and the connections that were opened at the start carry on with no error and no gap.
 */
@Tag("full")
@Timeout(value = 15, unit = TimeUnit.MINUTES)
class MovesBetweenGuestsTest {
  @TempDir static Path link;
  private static LinkedGuest client;
  private static LinkedGuest server;

  @BeforeAll
  @Timeout(value = 25, unit = TimeUnit.MINUTES)
  static void boot() throws IOException {
    client = LinkedGuest.node(link, 1);
    server = LinkedGuest.node(link, 2);
    client.ask("call " + server.ask("serve"));
    awaitAllFlowingOn("RDMA");
    client.ask("pauses");
  }

  @AfterAll
  static void powerOff() {
    try (LinkedGuest first = client;
        LinkedGuest second = server) {
      System.out.println(first.recentOutput() + second.recentOutput());
    }
  }

  @AfterEach
  void allReturnToRdma() {
    awaitAllFlowingOn("RDMA");
    System.out.println("The longest pauses: " + client.ask("pauses"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"client", "server"})
  void aDeviceIsRemovedAndAdded(String end) {
    LinkedGuest guest = end.equals("client") ? client : server;
    guest.ask("shell rdma link delete rxe0");
    try {
      awaitAllFlowingOn("TCP");
    } finally {
      guest.ask("shell rdma link add rxe0 type rxe netdev lab0");
    }
  }

  @Test
  void theFabricGoesSilentAndIsMended() {
    String cut =
        """
        shell nft 'table inet cut {
          chain arriving { type filter hook input priority 0; udp dport 4791 drop; }
        }'""";
    server.ask(cut);
    client.ask(cut);
    try {
      awaitAllFlowingOn("TCP");
    } finally {
      server.ask("shell nft delete table inet cut");
      client.ask("shell nft delete table inet cut");
    }
  }

  /** The count of connections shows that none has been replaced. */
  private static void awaitAllFlowingOn(String path) {
    patiently()
        .untilAsserted(
            () ->
                assertThat(server.ask("paths").split(" ", -1))
                    .hasSize(Protocols.CONNECTIONS)
                    .containsOnly(path));
    long[] before = texts();
    patiently()
        .until(
            MovesBetweenGuestsTest::texts,
            now -> IntStream.range(0, now.length).allMatch(i -> now[i] > before[i] + 16));
  }

  private static long[] texts() {
    return Arrays.stream(client.ask("texts").split(" ", -1)).mapToLong(Long::parseLong).toArray();
  }

  private static ConditionFactory patiently() {
    return await()
        .pollInSameThread()
        .pollInterval(Duration.ofSeconds(1))
        .atMost(PATIENCE.multipliedBy(4))
        .failFast(
            () ->
                assertThat(client.recentOutput() + server.recentOutput())
                    .doesNotContain(Node.WRONG, "ended moving", "LEAK:"));
  }
}
