package io.reactorrdma.cli.interop;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.api.sync.RedisAdvancedClusterCommands;
import io.lettuce.core.cluster.pubsub.StatefulRedisClusterPubSubConnection;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.client.lettuce.RdmaLettuce;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Three Valkey nodes that announce TCP ports on loopback, which only this test's own administration
 * uses, and serve RDMA on another address and other ports.
 */
@Lab
@Tag("full")
class LettuceClusterLabTest {
  private static final int NODES = 3;
  private static final int TCP_PORT = 7400;
  private static final int RDMA_PORT = 7500;

  /** Keys of the first, the second and the third node. */
  private static final List<String> KEYS = List.of("b", "c", "a");

  @TempDir Path folder;
  private final ServerProcess[] nodes = new ServerProcess[NODES];
  private final LettuceWatch watch = new LettuceWatch();
  private RedisClusterClient client;

  @BeforeEach
  void formCluster() {
    Map<String, String> addresses = new HashMap<>();
    for (int node = 0; node < NODES; node++) {
      start(node);
      admin(node, "CLUSTER SET-CONFIG-EPOCH " + (node + 1));
      int first = SlotHash.SLOT_COUNT * node / NODES;
      int last = SlotHash.SLOT_COUNT * (node + 1) / NODES - 1;
      admin(node, "CLUSTER ADDSLOTSRANGE " + first + " " + last);
      for (int earlier = 0; earlier < node; earlier++) {
        admin(node, "CLUSTER MEET 127.0.0.1 " + (TCP_PORT + earlier));
      }
      addresses.put(
          "127.0.0.1:" + (TCP_PORT + node), Machine.labAddress() + ":" + (RDMA_PORT + node));
    }
    awaitHealthyCluster();
    client =
        RdmaLettuce.create()
            .resources(watch.resources)
            .addresses(addresses)
            .clusterClient(
                List.of(
                    RedisURI.Builder.redis("127.0.0.1", TCP_PORT).withTimeout(PATIENCE).build()));
    client.setOptions(
        ClusterClientOptions.builder()
            .socketOptions(SocketOptions.builder().connectTimeout(PATIENCE).build())
            // The view must stay stale for a node to answer MOVED.
            .topologyRefreshOptions(
                ClusterTopologyRefreshOptions.builder().disableAllAdaptiveRefreshTriggers().build())
            .build());
  }

  @AfterEach
  void stopAll() {
    if (client != null) {
      client.shutdown();
    }
    watch.close();
    for (ServerProcess node : nodes) {
      if (node != null) {
        node.close();
      }
    }
    assertThat(watch.transports()).containsExactly(TransportKind.RDMA);
  }

  @Test
  void keysReachTheirNodesAndMovedIsFollowed() {
    RedisAdvancedClusterCommands<String, String> commands = client.connect().sync();
    for (int node = 0; node < NODES; node++) {
      commands.set(KEYS.get(node), "on " + node);
      assertThat(admin(node, "GET " + KEYS.get(node))).isEqualTo("on " + node);
    }
    assertThat(watch.connected)
        .extracting(channel -> ((InetSocketAddress) channel.remoteAddress()).getPort())
        .containsOnly(RDMA_PORT, RDMA_PORT + 1, RDMA_PORT + 2);

    String key = KEYS.get(0);
    commands.del(key);
    String handOver =
        "CLUSTER SETSLOT " + SlotHash.getSlot(key) + " NODE " + admin(2, "CLUSTER MYID");
    for (int node = NODES - 1; node >= 0; node--) {
      assertThat(admin(node, handOver)).isEqualTo("OK");
    }
    assertThat(admin(0, "INFO errorstats")).doesNotContain("MOVED");

    assertThat(commands.set(key, "moved")).isEqualTo("OK");
    assertThat(admin(0, "INFO errorstats")).contains("errorstat_MOVED:count=1");
    assertThat(admin(2, "GET " + key)).isEqualTo("moved");
  }

  @Test
  void itReconnectsAndResubscribesAfterANodeIsKilledAndRestarted() {
    RedisAdvancedClusterCommands<String, String> commands = client.connect().sync();
    commands.set(KEYS.get(1), "before");
    StatefulRedisClusterPubSubConnection<String, String> cluster = client.connectPubSub();
    StatefulRedisPubSubConnection<String, String> subscriber =
        cluster.getConnection(admin(1, "CLUSTER MYID"));
    Queue<String> heard = new ConcurrentLinkedQueue<>();
    subscriber.addListener(
        new RedisPubSubAdapter<>() {
          @Override
          public void message(String channel, String message) {
            heard.add(message);
          }
        });
    subscriber.sync().subscribe("news");
    admin(0, "PUBLISH news before");
    eventually(() -> heard.contains("before"));

    nodes[1].child().close();
    start(1);
    awaitHealthyCluster();

    eventually(() -> admin(1, "PUBSUB NUMSUB news").endsWith("1"));
    commands.publish("news", "after");
    eventually(() -> heard.contains("after"));
    commands.set(KEYS.get(1), "after");
    assertThat(admin(1, "GET " + KEYS.get(1))).isEqualTo("after");
  }

  private void start(int node) {
    String options =
        "--cluster-enabled yes --cluster-node-timeout 120000 --cluster-config-file %d.conf --rdma-bind %s --rdma-port %d --dir %s"
            .formatted(node, Machine.labAddress(), RDMA_PORT + node, folder);
    nodes[node] = ServerProcess.valkey(TCP_PORT + node, options.split(" ", -1));
  }

  private static void awaitHealthyCluster() {
    for (int node = 0; node < NODES; node++) {
      int asked = node;
      eventually(() -> admin(asked, "CLUSTER INFO").contains("cluster_state:ok"));
    }
  }

  private static void eventually(Callable<Boolean> condition) {
    await().pollInterval(Duration.ofMillis(500)).atMost(PATIENCE).until(condition);
  }

  private static String admin(int node, String command) {
    List<String> line = new ArrayList<>(List.of(Machine.valkey("valkey-cli"), "-h", "127.0.0.1"));
    line.addAll(List.of("-p", "" + (TCP_PORT + node)));
    line.addAll(List.of(command.split(" ", -1)));
    try (Child cli = Child.start(new ProcessBuilder(line))) {
      return cli.awaitSuccess().strip();
    }
  }
}
