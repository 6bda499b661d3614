package io.reactorrdma.faults;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Faults between two hosts. This runs outside the lab, and boots two guests: the faults are made in
 * {@code far}, and each has clients of the other. After every test both must be talking again, and
 * hold the handles that they began with.
 */
@Tag("full")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class TwoGuestsTest {
  private static final Duration PROMISE = Duration.ofSeconds(10);
  private static final List<String> EVERY_KIND =
      List.of(
          "idle client",
          "idle server",
          "busy client",
          "busy server",
          "endpoint client",
          "endpoint server");

  private static final Pattern COMPLETION_QUEUES = Pattern.compile("(COMPLETION_QUEUE=|cq )\\d+");

  @TempDir static Path link;
  private static LinkedGuest near;
  private static LinkedGuest far;
  private static List<LinkedGuest> nodes;
  private static String handlesAtRest;

  @BeforeAll
  @Timeout(value = 25, unit = TimeUnit.MINUTES)
  static void boot() throws IOException {
    near = LinkedGuest.node(link, 1);
    far = LinkedGuest.node(link, 2);
    nodes = List.of(near, far);
    nodes.forEach(node -> node.ask("handles"));
    nodes.forEach(node -> node.ask("commands"));
    nodes.forEach(node -> awaitRise(node, "subscribed", 0));
    nodes.forEach(node -> awaitRise(node, "answered", 0));
    handlesAtRest = handles(near);
  }

  @AfterAll
  static void powerOff() {
    try (LinkedGuest first = near;
        LinkedGuest second = far) {
      System.out.println(first.recentOutput() + second.recentOutput());
    }
  }

  @BeforeEach
  void forgetEarlierReports() {
    nodes.forEach(LinkedGuest::forgetOutput);
  }

  @AfterEach
  void allIsAsItWas() {
    for (LinkedGuest node : nodes) {
      node.ask("close");
      node.ask("pause false");
    }
    try {
      for (LinkedGuest node : nodes) {
        awaitRise(node, "answered", node.count("answered"));
        patiently().untilAsserted(() -> assertAtRest(handles(node)));
        assertThat(node.recentOutput()).doesNotContain(Node.WRONG, "LEAK:");
      }
    } finally {
      nodes.forEach(node -> System.out.println(node.recentOutput()));
    }
  }

  @Test
  @Order(1)
  void checksummedTrafficSurvivesTwoPercentLossEachWay() {
    List<Long> subscribed = subscriptionCounts();
    nodes.forEach(node -> node.ask("shell tc qdisc add dev lab0 root netem loss 2%"));
    try {
      nodes.forEach(node -> node.ask("busy 150"));

      for (LinkedGuest node : nodes) {
        assertThat(node.awaitReport("ended busy client:")).isEqualTo("closed after 150 blocks");
        assertThat(node.awaitReport("ended busy server:")).isEqualTo("closed after 150 blocks");
        assertThat(node.ask("shell tc -s qdisc show dev lab0")).containsPattern("dropped [1-9]");
      }
      assertThat(subscriptionCounts()).as("connections made to subscribe").isEqualTo(subscribed);
    } finally {
      nodes.forEach(node -> node.ask("shell tc qdisc del dev lab0 root"));
    }
  }

  @Test
  @Order(2)
  void quietLivePeersAreLeftAloneAndSoIsValkeyCliAfterMoreProbesThanItHasReceives()
      throws InterruptedException {
    nodes.forEach(node -> node.ask("pause true"));
    near.ask("idle");
    near.ask("endpoint");
    long quietSinceNs = System.nanoTime();
    // It would reconnect without a word, so it is asked for its connection's number.
    near.ask(
        """
        shell { echo CLIENT ID; until [ -e /tmp/go ]; do sleep 1; done; echo CLIENT ID; } |
          %s --rdma -h $RDMA_PEER -p %d >/tmp/ids 2>&1 &
        until [ -s /tmp/ids ]; do sleep 0.2; done"""
            .formatted(Machine.valkey("valkey-cli"), Node.PROBING_PORT));

    // The other connections account for under 10 packets a second.
    String packets = "shell cat /sys/class/infiniband/rxe0/ports/1/hw_counters/rcvd_pkts";
    long before = near.count(packets);
    patiently()
        .until(() -> near.count(packets) - before > 1500 + 10 * since(quietSinceNs).toSeconds());
    Thread.sleep(Math.max(0, PROMISE.plusSeconds(3).minus(since(quietSinceNs)).toMillis()));

    assertThat(
            near.ask(
                "shell touch /tmp/go; until [ $(wc -l </tmp/ids) -gt 1 ]; do sleep 0.2; done; cat /tmp/ids"))
        .matches("([0-9]+) \\1");
    nodes.forEach(node -> assertThat(node.recentOutput()).doesNotContain("ended "));
  }

  @ParameterizedTest
  @ValueSource(strings = {"idle", "endpoint"})
  @Order(3)
  void aCloseWhosePacketIsLostIsSentAgainAndStaysOrderly(String kind) {
    far.ask(kind);
    // The loss ends by itself, since a stream's close waits until the peer has its last message.
    far.ask(
        """
        shell rm -f /tmp/lost; tc qdisc add dev lab0 root netem loss 100%
        { sleep 2; seen=$(tc -s qdisc show dev lab0); tc qdisc del dev lab0 root; echo "$seen" >/tmp/lost; } &""");
    far.ask("close");

    assertThat(far.ask("shell until [ -s /tmp/lost ]; do sleep 0.2; done; cat /tmp/lost"))
        .containsPattern("dropped [1-9]");
    assertThat(near.awaitReport("ended " + kind + " server:")).startsWith("closed");
  }

  @Test
  @Order(4)
  void aCutInTheNetworkIsReportedAtBothEndsAndClientsReturnWhenItIsMended() {
    openEveryKind();
    List<Long> subscribed = subscriptionCounts();

    nodes.forEach(node -> node.ask("shell tc qdisc add dev lab0 root netem loss 100%"));
    try {
      long cutNs = System.nanoTime();
      nodes.forEach(node -> assertEveryKindIsLostInTime(node, cutNs));
    } finally {
      nodes.forEach(node -> node.ask("shell tc qdisc del dev lab0 root"));
    }

    awaitSubscriptionsRenewed(subscribed);
  }

  @Test
  @Order(6)
  void anInterfaceSetDownIsReportedAtBothEndsAndClientsReturnWhenItsDeviceWorksAgain() {
    openEveryKind();
    List<Long> subscribed = subscriptionCounts();

    // A switch drops what it cannot deliver. The lab's link would hold it in the sender's queue.
    near.ask("shell tc qdisc add dev lab0 root netem loss 100%");
    far.ask("shell ip link set lab0 down");
    try {
      long downNs = System.nanoTime();
      assertEveryKindIsLostInTime(far, downNs);
      assertEveryKindIsLostInTime(near, downNs);
    } finally {
      far.ask("shell ip link set lab0 up");
      near.ask("shell tc qdisc del dev lab0 root");
      // Soft-RoCE's connection manager stops for good if it sends anything, such as a disconnect,
      // through an interface that is down. Only a new device mends that.
      far.ask(
          """
          shell if rdma resource show qp | grep 'GSI state ERR'; then
            rdma link delete rxe0 && rdma link add rxe0 type rxe netdev lab0
          fi""");
    }

    awaitSubscriptionsRenewed(subscribed);
  }

  @Test
  @Order(5)
  void aDeviceDeletedUnderLoadIsLetGoAndClientsReturnWhenThereIsANewOne() {
    openEveryKind();
    List<Long> subscribed = subscriptionCounts();

    // This returns only when every process has let go of the device.
    far.ask("shell rdma link delete rxe0");
    try {
      long deletedNs = System.nanoTime();
      assertEveryKindIsLostInTime(far, deletedNs);
      // The kernel may disconnect as it removes the device, which looks like a close.
      EVERY_KIND.forEach(kind -> near.awaitReport("ended " + kind + ":"));
      assertThat(since(deletedNs)).isLessThan(PROMISE);
    } finally {
      far.ask("shell rdma link add rxe0 type rxe netdev lab0");
    }

    awaitSubscriptionsRenewed(subscribed);
  }

  @Test
  @Order(7)
  void aHostThatLosesPowerIsReportedAndItsClientReturnsWhenItHasRebooted() {
    openEveryKind();
    long subscribed = near.count("subscribed");
    nodes = List.of();

    far.kill();
    assertEveryKindIsLostInTime(near, System.nanoTime());

    far.close();
    far =
        LinkedGuest.shell(
            link,
            2,
            "exec %s --port 0 --save '' --protected-mode no --rdma-bind $RDMA_ADDR --rdma-port %d"
                .formatted(Machine.valkey("valkey-server"), Node.RESP_PORT));
    far.awaitReport("Ready to accept connections");
    awaitRise(near, "subscribed", subscribed);
    awaitRise(near, "answered", near.count("answered"));
    patiently().untilAsserted(() -> assertThat(near.ask("handles")).contains("QUEUE_PAIR=2}"));
    assertThat(near.recentOutput()).doesNotContain(Node.WRONG, "LEAK:");
  }

  private static void openEveryKind() {
    for (String order : List.of("idle", "endpoint", "busy " + Integer.MAX_VALUE)) {
      nodes.forEach(node -> node.ask(order));
    }
    nodes.forEach(node -> awaitRise(node, "blocks", node.count("blocks") + 20));
  }

  private static void assertEveryKindIsLostInTime(LinkedGuest node, long faultNs) {
    for (String kind : EVERY_KIND) {
      assertThat(node.awaitReport("ended " + kind + ":")).as(kind).startsWith("lost");
    }
    System.out.println("All were reported within " + since(faultNs));
    assertThat(since(faultNs)).isLessThan(PROMISE);
  }

  private static List<Long> subscriptionCounts() {
    return nodes.stream().map(node -> node.count("subscribed")).toList();
  }

  private static void awaitSubscriptionsRenewed(List<Long> before) {
    for (int i = 0; i < nodes.size(); i++) {
      awaitRise(nodes.get(i), "subscribed", before.get(i));
    }
  }

  /** Returns the library's count of its handles, and the kernel's. */
  private static String handles(LinkedGuest node) {
    return node.ask("handles") + node.ask("shell rdma resource show | cut -d: -f3");
  }

  /**
   * How many completion queues the connections share depends on the order in which they came. Each
   * queue goes with its last queue pair, and the kernel has one of each for itself.
   */
  private static void assertAtRest(String handles) {
    assertThat(COMPLETION_QUEUES.matcher(handles).replaceAll(""))
        .isEqualTo(COMPLETION_QUEUES.matcher(handlesAtRest).replaceAll(""));
    int queues = countIn(handles, "COMPLETION_QUEUE=");
    assertThat(queues).as(handles).isBetween(1, countIn(handles, "QUEUE_PAIR="));
    assertThat(countIn(handles, "cq ")).as(handles).isEqualTo(queues + 1);
  }

  private static int countIn(String handles, String name) {
    return Integer.parseInt(
        Pattern.compile(name + "(\\d+)")
            .matcher(handles)
            .results()
            .findFirst()
            .orElseThrow()
            .group(1));
  }

  private static void awaitRise(LinkedGuest node, String counter, long above) {
    patiently()
        .untilAsserted(() -> assertThat(node.count(counter)).as(counter).isGreaterThan(above));
  }

  private static ConditionFactory patiently() {
    return await().pollInSameThread().atMost(PATIENCE);
  }

  private static Duration since(long startNs) {
    return Duration.ofNanos(System.nanoTime() - startNs);
  }
}
