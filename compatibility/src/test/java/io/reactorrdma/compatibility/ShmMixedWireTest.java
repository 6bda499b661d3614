package io.reactorrdma.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The contract on shm, and the rules of the folder that all versions share. */
class ShmMixedWireTest extends MixedWireContract {
  @TempDir static Path parent;

  @Override
  String host() {
    return "127.0.0.1";
  }

  @Override
  String transport() {
    return "SHARED_MEMORY";
  }

  @Override
  String provider() {
    return "shm";
  }

  /** With two loops, several connections share each, and so share its wake-ups and its queue. */
  @Override
  List<String> jvmOptions() {
    return List.of(Build.shmIn(parent), "-Dreactor.rdma.ioWorkerCount=2");
  }

  /** This laps the ring of a private receive queue, and that of a shared one. */
  @Override
  int roundTrips() {
    return 2200;
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("directions")
  void listenersOnTheWildcardAndOnIpv6AreFound(Direction direction) {
    int wildcard = server(direction).listen("serve-streams", "DEFAULT", "0.0.0.0");
    int ipv6 = server(direction).listen("serve-streams", "DEFAULT", "::1");

    Peer client = client(direction);
    assertThat(client.ask("stream", "DEFAULT", host(), wildcard)).isEqualTo(intactStreams());
    assertThat(client.ask("stream", "DEFAULT", "::1", ipv6)).isEqualTo(intactStreams());
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("directions")
  void aPortThatTheOtherVersionHoldsIsRefused(Direction direction) {
    int port = server(direction).listen("serve-streams", "DEFAULT", host());

    Peer rival = client(direction);
    assertThat(rival.answer(rival.start("serve-streams", "DEFAULT", host(), port)))
        .contains("failed", "Bind");
    assertThat(rival.ask("stream", "DEFAULT", host(), port)).isEqualTo(intactStreams());
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("directions")
  void bothVersionsWaitForTheSameLock(Direction direction) throws Exception {
    Peer peer = server(direction);
    peer.listen("serve-streams", "DEFAULT", host());
    Path file = root().resolve("lock");

    String binding;
    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE);
        FileLock lock = channel.lock()) {
      binding = peer.start("serve-streams", "DEFAULT", host(), 0);
      Thread.sleep(500);
      assertThat(peer.hasAnswered(binding)).isFalse();
    }
    assertThat(peer.result(binding)).containsOnlyDigits();
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("directions")
  void aNewProcessRemovesOnlyWhatAKilledOneLeft(Direction direction) throws IOException {
    Peer client = client(direction);
    int port = server(direction).listen("serve-commands", "SHARED", host());
    String connectionId = client.ask("keep", "DEFAULT", host(), port);
    List<Path> live = entries(root());

    try (Peer killed = new Peer(direction.release(), direction.server(), jvmOptions())) {
      client.ask("watch", "DEFAULT", host(), killed.listen("serve-commands", "DEFAULT", host()));
    }
    assertThat(client.ask("await-end", "DEFAULT", host(), 0)).isEqualTo("ended");
    List<Path> left = entries(root()).stream().filter(entry -> !live.contains(entry)).toList();
    assertThat(left).as("The killed process's folder and port").hasSize(2);

    try (Peer fresh = new Peer(direction.release(), direction.client(), jvmOptions())) {
      assertThat(fresh.ask("values", "DEFAULT", host(), port, "300000"))
          .isEqualTo("SHARED_MEMORY 300000/300000");
      fresh.stop();
    }
    assertThat(entries(root())).containsExactlyInAnyOrderElementsOf(live);
    assertThat(client.ask("use-kept", "DEFAULT", host(), port)).isEqualTo(connectionId);
  }

  /** Returns the folder that the peers share. If they made one each, they would never meet. */
  private static Path root() throws IOException {
    List<Path> folders = entries(parent).stream().filter(Files::isDirectory).toList();
    assertThat(folders).hasSize(1);
    return folders.get(0);
  }

  private static List<Path> entries(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.toList();
    }
  }
}
