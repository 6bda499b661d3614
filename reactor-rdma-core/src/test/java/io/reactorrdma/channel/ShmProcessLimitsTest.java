package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.netty.channel.ChannelFuture;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Child;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A crowd of connections, to or from a process that is short of mappings or of descriptors. */
class ShmProcessLimitsTest {
  private static final String MAPPINGS = "vm.max_map_count";
  private static final int CROWD = 200;

  @TempDir Path folder;

  @Test
  void aServerThatIsShortOfMappingsLives() throws IOException {
    theSurplusIsRefusedWithTheLimitsNameAndTheRestGoOn("server", MAPPINGS);
  }

  @Tag("full")
  @ParameterizedTest(name = "{1} in the {0}")
  @CsvSource({"client, vm.max_map_count", "server, ulimit -n", "client, ulimit -n"})
  void theSurplusIsRefusedWithTheLimitsNameAndTheRestGoOn(String role, String limit)
      throws IOException {
    assumeTrue(!limit.equals(MAPPINGS) || mappingLimit() < 1 << 21, "Too many to use up");
    try (Child server = start("server", role.equals("server") ? limit : "")) {
      server.awaitLine("ready");
      try (Child client = start("client", role.equals("client") ? limit : "")) {
        List<String> refusals =
            client
                .awaitSuccess(PATIENCE.multipliedBy(2))
                .lines()
                .filter(line -> line.startsWith("refused: "))
                .toList();

        assertThat(refusals)
            .hasSizeBetween(1, CROWD - 1)
            .allMatch(line -> line.contains("Raise") && line.contains(limit))
            .allMatch(line -> line.contains("rejected by") == role.equals("server"));
      }
      assertThat(server.process().isAlive()).as(server.output()).isTrue();
    }
  }

  private Child start(String role, String limit) {
    String prelude = limit.equals("ulimit -n") ? "ulimit -n 256 && " : "";
    List<String> command = new ArrayList<>(List.of("bash", "-c", prelude + "exec \"$@\"", "-"));
    command.addAll(
        Child.javaCommand(
            List.of(
                "-Dreactor.rdma.shm.dir=" + folder,
                "-Dreactor.rdma.ioWorkerCount=2",
                "-Dio.netty.leakDetection.level=disabled"),
            Program.class,
            role,
            limit));
    return Child.start(new ProcessBuilder(command).directory(folder.toFile()));
  }

  private static long mappingLimit() throws IOException {
    return Long.parseLong(Files.readAllLines(Path.of("/proc/sys/vm/max_map_count")).get(0));
  }

  /**
   * An echo server, or a crowd that connects at once and fails unless those admitted are served.
   */
  static final class Program extends ChannelFixture {
    private static final InetSocketAddress ADDRESS = Fabric.shm().address(7000);
    private static final List<ByteBuffer> ballast = new ArrayList<>();

    private Program() {
      super(Fabric.shm());
    }

    public static void main(String[] arguments) throws Exception {
      if (arguments[1].equals(MAPPINGS)) {
        leaveMappings(1200);
      }
      if (arguments[0].equals("server")) {
        new Program().serve();
      } else {
        new Program().crowd();
      }
    }

    private static void leaveMappings(int left) throws IOException {
      Path file = Files.write(Path.of("ballast"), new byte[1]);
      long count =
          mappingLimit() - left - Files.readAllLines(Path.of("/proc/self/maps"), ISO_8859_1).size();
      try (FileChannel channel = FileChannel.open(file)) {
        while (ballast.size() < count) {
          ballast.add(channel.map(FileChannel.MapMode.READ_ONLY, 0, 1));
        }
      }
    }

    private void serve() throws InterruptedException {
      echoes = true;
      listen(ADDRESS, QUIET.withBacklog(CROWD));
      System.out.println("ready");
      Thread.currentThread().join();
    }

    private void crowd() {
      List<Side> sides = Stream.generate(Side::new).limit(CROWD).toList();
      List<ChannelFuture> dialled = sides.stream().map(side -> dial(ADDRESS, QUIET, side)).toList();
      for (ChannelFuture each : dialled) {
        if (!each.awaitUninterruptibly().isSuccess()) {
          System.out.println("refused: " + each.cause().getMessage());
        }
      }
      List<Side> open = sides.stream().filter(side -> side.channel.isActive()).toList();
      assertThat(open).hasSize((int) dialled.stream().filter(ChannelFuture::isSuccess).count());
      // Large messages ask for lanes, which there is no room for.
      byte[] bytes = randomBytes(300_000);
      open.forEach(side -> side.send(bytes));
      open.forEach(side -> assertThat(side.takeBytes(bytes.length)).isEqualTo(bytes));

      open.forEach(side -> done(side.channel.close()));
      await()
          .atMost(PATIENCE)
          .until(() -> dial(ADDRESS, QUIET, new Side()).awaitUninterruptibly().isSuccess());
      System.exit(0);
    }
  }
}
