package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.reactorrdma.connection.internal.polling.DefaultLoops;
import io.reactorrdma.endpoint.ConnectionRejectedException;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Guest;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Lab
class DisniManyConnectionsTest extends ManyConnectionsContract {
  DisniManyConnectionsTest() {
    super(Fabric.disni());
  }

  /** Echoes with default settings on one port, and in shared mode on the next. */
  static final class Server {
    private Server() {}

    public static void main(String[] arguments) throws IOException {
      RdmaSettings shared =
          RdmaSettings.defaults().withSharedPool(1 << 20).withWindowMemory(48 * 1024);
      for (int port : new int[] {7401, 7402}) {
        new ServerBootstrap()
            .group(DefaultLoops.group())
            .channel(RdmaServerSocketChannel.class)
            .option(RdmaChannelOption.SETTINGS, port == 7401 ? RdmaSettings.defaults() : shared)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    Side side = new Side();
                    side.echo = true;
                    channel.pipeline().addLast(side);
                  }
                })
            .bind(Machine.labAddress(), port)
            .syncUninterruptibly();
      }
      System.out.println("Ready as " + Files.getAttribute(Path.of("/proc/self"), "unix:uid"));
      System.in.readAllBytes();
    }
  }

  @Test
  @Tag("full")
  void anOrdinaryUserWithEightMebibytesOfMemlockGetsManyConnectionsAndThenARefusal()
      throws IOException {
    // The one privilege kept lets it read the class path in root's home. It has no bearing on
    // pinning.
    List<String> command =
        new ArrayList<>(
            List.of(
                "prlimit",
                "--memlock=" + (8 << 20),
                "setpriv",
                "--reuid=65534",
                "--regid=65534",
                "--clear-groups",
                "--inh-caps=+dac_read_search",
                "--ambient-caps=+dac_read_search"));
    command.addAll(Child.javaCommand(List.of(), Server.class));
    Guest.run("chmod a+rw /dev/infiniband/*");
    try (Child child = Child.start(new ProcessBuilder(command))) {
      assertThat(child.awaitLine("Ready")).isEqualTo("Ready as 65534");

      assertThat(connectUntilRefused(7401)).isBetween(16, 28);
      await()
          .atMost(PATIENCE)
          .until(
              () ->
                  Files.readString(Path.of("/proc/" + child.process().pid() + "/status"))
                      .matches("(?s).*VmPin:\\s+0 kB.*"));
      assertThat(connectUntilRefused(7402)).isBetween(200, 341);
    }
  }

  private int connectUntilRefused(int port) {
    List<Side> sides = new ArrayList<>();
    RdmaSettings small = QUIET.withSharedPool(1 << 20).withWindowMemory(8192);
    Throwable refusal = null;
    while (refusal == null && sides.size() < 400) {
      Side side = new Side();
      refusal = dial(fabric.address(port), small, side).awaitUninterruptibly().cause();
      if (refusal == null) {
        sides.add(side);
      }
    }

    assertThat(refusal)
        .isInstanceOf(ConnectionRejectedException.class)
        .hasMessageContaining("of 8192 KiB")
        .hasMessageContaining("ulimit -l");
    sides.forEach(side -> side.send(randomBytes(100)));
    sides.forEach(side -> assertThat(side.awaitBytes(100)).isEqualTo(randomBytes(100)));
    sides.forEach(side -> side.channel.close());
    return sides.size();
  }
}
