package io.reactorrdma.cli.cards;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.util.concurrent.EventExecutor;
import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.doctor.Diagnosis;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.endpoint.ConnectRequest;
import io.reactorrdma.endpoint.MemoryRegion;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaIoHandler;
import io.reactorrdma.endpoint.RdmaListener;
import io.reactorrdma.endpoint.RemoteRegion;
import io.reactorrdma.endpoint.WorkRequest;
import io.reactorrdma.testing.Cards;
import io.reactorrdma.testing.Guest;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.testing.Shim;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RegionSpec;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What a card does that Soft-RoCE does not. */
@Cards
class CardHabitsTest extends CardFixture {
  private static Stream<String> traced(String prefix) throws IOException {
    return Shim.trace().stream().filter(line -> line.startsWith(prefix));
  }

  @Test
  void connectionsOutgrowTheirQueueInDoublingStepsAndNoneIsResized() throws IOException {
    use("bnxt_re");
    int port = cache(PATIENT).bindNow(PATIENCE).port();

    for (int i = 0; i < 10; i++) {
      assertThatItStores(respClient(port, PATIENT), 10);
    }

    assertThat(traced("resize")).isEmpty();
    assertThat(traced("vector")).as("queues for 20 ends on one loop: 1, 3, 6 and 13").hasSize(4);
  }

  @Test
  void loopsTakeDifferentVectorsUnlessOneIsSet() throws IOException, InterruptedException {
    use("mlx5");
    EventLoopGroup loops = new MultiThreadIoEventLoopGroup(3, RdmaIoHandler.newFactory());
    int port = cache(PATIENT.withCompletionVector(7)).bindNow(PATIENCE).port();

    for (EventExecutor loop : loops) {
      client(port, PATIENT).runOn((EventLoop) loop).connectNow(PATIENCE);
    }

    assertThat(traced("vector").distinct())
        .containsExactlyInAnyOrder("vector 0", "vector 1", "vector 2", "vector 7");
    loops.shutdownGracefully(0, 0, TimeUnit.SECONDS).sync();
  }

  @Test
  void vendorOptionsReachBothQueuePairsBeforeTheyAreReady() throws IOException {
    use("mlx5");

    endpoint();

    assertThat(traced("options")).containsExactly("options 5 in state 1", "options 5 in state 1");
  }

  @ParameterizedTest
  @CsvSource({"mlx5, 17", "'', 18"})
  void onlySoftRoceHasAFloorUnderItsAcknowledgementTimeout(String profile, int code)
      throws IOException {
    use(profile);

    endpoint();

    assertThat(traced("timeout")).containsOnly("timeout " + code);
  }

  @Test
  void allButARunOfReadsWaitsForAnEarlierFetchAndIsNotCopiedInline() throws IOException {
    use("mlx5");
    RdmaEndpoints endpoints = RdmaEndpoints.create().settings(unused -> PATIENT);
    RdmaListener listener =
        endpoints.listen(new InetSocketAddress(Machine.labAddress(), 0)).block(PATIENCE);
    var accepted = listener.requests().next().flatMap(ConnectRequest::accept).toFuture();
    RdmaEndpoint endpoint =
        endpoints.resolve(listener.localAddress()).flatMap(RdmaEndpoint::connect).block(PATIENCE);
    RemoteRegion remote =
        Mono.fromFuture(accepted)
            .flatMap(
                peer ->
                    peer.register(
                        64, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC))
            .block(PATIENCE)
            .descriptor();
    MemoryRegion local = endpoint.register(64, Access.LOCAL_WRITE).block(PATIENCE);
    WorkRequest read = WorkRequest.read(local, 0, 8, remote, 0);
    WorkRequest write = WorkRequest.write(local, 0, 8, remote, 8);

    endpoint.executeAll(Flux.just(write, read, read, read)).block(PATIENCE);
    endpoint.execute(write).block(PATIENCE);
    assertThat(traced("fenced")).isEmpty();

    endpoint
        .executeAll(
            Flux.just(read, write, write, WorkRequest.fetchAndAdd(remote, 0, 1), read, read))
        .block(PATIENCE);
    assertThat(traced("fenced").map(line -> line.substring("fenced opcode ".length())))
        .as("two writes, the atomic operation, and the first read after it")
        .containsExactly("0", "0", "6", "4");
  }

  @Test
  void onlyTheBufferPoolAsksForRelaxedOrdering() throws IOException {
    use("mlx5");
    endpoint().register(4096, Access.LOCAL_WRITE).block(PATIENCE);
    RespClient client = respClient(cache(PATIENT).bindNow(PATIENCE).port(), PATIENT);
    assertThatItStores(client, 10);
    assertThat(traced("relaxed")).isEmpty();

    for (int i = 0; i < 20 && traced("relaxed").findAny().isEmpty(); i++) {
      assertThatItStores(client, 1 << 20);
    }

    assertThat(traced("relaxed")).isNotEmpty().allMatch(line -> line.matches(".* rights [01]"));
    assertThatItStores(client, 1 << 20);
  }

  @Test
  void aCardThatHasRunOutOfDomainsNamesTheLimitAtBothEndsAndRecovers() throws IOException {
    use("ionic");
    assertThat(Doctor.inspect(PATIENT).block(PATIENCE).toText())
        .contains("rxe0 has 1024 protection domains");
    int port = cache(PATIENT).bindNow(PATIENCE).port();
    Shim.flag("crowded", true);
    String[] advice = {"refused a protection domain", "1024 for all processes", "more devices"};

    // librdmacm has one domain, and two connections take four. Only the next client's end fits.
    RespClient first = respClient(port, PATIENT);
    assertThatItStores(first, 10);
    assertThatItStores(respClient(port, PATIENT), 10);
    assertThatThrownBy(() -> client(port, PATIENT).connectNow(PATIENCE))
        .hasMessageContaining("rejected")
        .hasMessageContainingAll(advice);
    Mono<RdmaEndpoint> resolve =
        RdmaEndpoints.create().resolve(new InetSocketAddress(Machine.labAddress(), port));
    assertThatThrownBy(() -> resolve.repeat(1).blockLast(PATIENCE)).hasMessageContainingAll(advice);

    assertThatItStores(first, 10);
    Shim.flag("crowded", false);
    assertThatItStores(respClient(port, PATIENT), 10);
  }

  @Test
  void aConnectionOpensOnlyItsOwnDeviceAndAFaultyOneCostsTheOthersNothing() throws IOException {
    use("");
    Guest.run(
        "ip link add spare type dummy && ip addr add 198.51.100.9/32 dev spare && ip link set spare up && rdma link add rxe9 type rxe netdev spare");
    try {
      Shim.flag("rxe9", true);
      assertThatItStores(respClient(cache(PATIENT).bindNow(PATIENCE).port(), PATIENT), 10);
      assertThat(traced("opening")).containsOnly("opening rxe0");

      // Each in turn, so that the faulty one comes first in one of the two lists.
      for (List<String> faultyAndSound :
          List.of(List.of("rxe9", "rxe0"), List.of("rxe0", "rxe9"))) {
        use("");
        Shim.flag(faultyAndSound.get(0), true);
        Shim.flag(faultyAndSound.get(1), false);
        Diagnosis diagnosis = Doctor.inspect(PATIENT).block(PATIENCE);
        assertThat(diagnosis.ports())
            .extracting(Diagnosis.DevicePort::device)
            .containsExactly(faultyAndSound.get(1));
        assertThat(diagnosis.toText())
            .contains("Cannot open the RDMA device " + faultyAndSound.get(0));
      }
    } finally {
      Shim.flag("rxe0", false);
      Shim.flag("rxe9", false);
      Guest.run("rdma link delete rxe9 && ip link delete spare");
    }
  }

  @Test
  void aSlowRegistrationHoldsUpNoConnect() throws IOException {
    use("mlx5");
    RdmaEndpoint endpoint = endpoint();
    Shim.flag("hold", true);
    var large = endpoint.register(16 << 20).toFuture();
    await().atMost(PATIENCE).until(() -> Shim.trace().contains("holding"));

    assertThatItStores(respClient(cache(PATIENT).bindNow(PATIENCE).port(), PATIENT), 10);

    assertThat(large).isNotDone();
    Shim.flag("hold", false);
    assertThat(Mono.fromFuture(large).block(PATIENCE).size()).isEqualTo(16 << 20);
  }

  @Test
  void aRegionThatArrivesAfterItsEndpointHasClosedIsFreed() throws IOException {
    use("mlx5");
    RdmaEndpoint endpoint = endpoint();
    Shim.flag("hold", true);
    var large = endpoint.register(16 << 20).toFuture();
    await().atMost(PATIENCE).until(() -> Shim.trace().contains("holding"));
    var closed = endpoint.close().toFuture();
    endpoint.connectionEvents().blockLast(PATIENCE);

    Shim.flag("hold", false);

    assertThat(closed).succeedsWithin(PATIENCE);
    assertThat(large).failsWithin(PATIENCE).withThrowableThat().withMessageContaining("closed");
    assertThat(Files.readString(Path.of("/proc/self/status")))
        .containsPattern("VmPin:\\s+\\d{1,3} kB");
  }

  @Test
  void aFileOfADaxFileSystemIsPagedOnDemandOrRefusedWithTheFix(@TempDir Path folder)
      throws IOException {
    Path file = Files.write(folder.resolve("dax"), new byte[4096]);
    RegionSpec spec = RegionSpec.of(4096, Access.REMOTE_WRITE).persistentIn(file);

    use("mlx5");
    endpoint().register(spec).block(PATIENCE).put(0, new byte[] {7});
    assertThat(Files.readAllBytes(file)).startsWith(7);

    use("bnxt_re");
    assertThatThrownBy(() -> endpoint().register(spec).block(PATIENCE))
        .hasMessageContainingAll("rxe0 has no on-demand paging", "Use a DAX device");
  }

  /** Linux enforces the limit, on the buffers and on what the shim pins for the queues. */
  @Tag("full")
  @Test
  void anOrdinaryUserWithEightMebibytesOfMemlockHoldsTwentyFiveConnections() {
    use("mlx5");
    Guest.run("chmod a+rw /dev/infiniband/* $CARD_FOLDER/trace");
    ProcessBuilder serve =
        ServerProcess.launcher(
            List.of("-Dreactor.rdma.ioWorkerCount=3"),
            "serve",
            "--bind",
            Machine.labAddress(),
            "--no-tcp",
            "--no-auth");
    // The one privilege kept lets it read the class path in root's home.
    String asOrdinaryUser =
        "prlimit --memlock=8388608 setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps=+dac_read_search --ambient-caps=+dac_read_search";
    serve.command().addAll(0, List.of(asOrdinaryUser.split(" ", -1)));

    try (ServerProcess server = ServerProcess.serve(serve)) {
      List<RespClient> held = new ArrayList<>();
      assertThatThrownBy(
              () -> {
                while (held.size() < 30) {
                  RespClient client = respClient(server.port(), PATIENT);
                  assertThatItStores(client, 10);
                  held.add(client);
                }
              })
          .hasMessageContainingAll("pinned-memory budget is spent", "of 8192 KiB", "ulimit -l");
      assertThat(held).hasSizeBetween(25, 26);
      assertThatItStores(held.get(0), 300_000);
    }
  }
}
