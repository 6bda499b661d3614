package io.reactorrdma.channel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.ChangesGuest;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Guest;
import io.reactorrdma.verbs.RdmaProvider;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A host whose shm folder is mounted read-only, as a pod's may be. */
@ChangesGuest
class ReadOnlyFolderLabTest {
  @Tag("full")
  @Test
  void aWildcardListenerServesRealRdmaAndSaysThatLoopbackIsNotServed(@TempDir Path folder) {
    Guest.run("mount -t tmpfs -o ro tmpfs " + folder);
    try (Child child = Child.java(List.of("-Dreactor.rdma.shm.dir=" + folder), Program.class)) {
      assertThat(child.awaitSuccess())
          .contains("WARN", "listens on real RDMA only", "Read-only file system");
    } finally {
      Guest.run("umount " + folder);
    }
  }

  /** Fails unless the wildcard address is served, and loopback is refused. */
  static final class Program extends ChannelFixture {
    private Program() {
      super(Fabric.disni());
    }

    public static void main(String[] arguments) {
      new Program().run();
      System.exit(0);
    }

    private void run() {
      RdmaServerSocketChannel listener = listen(new InetSocketAddress(0), QUIET);
      assertThat(listener.providers()).containsExactly(RdmaProvider.disni());
      connect(fabric.address(listener.localAddress().getPort()), QUIET);
      assertThatBytesFlowBothWays();

      assertThatThrownBy(() -> listen(Fabric.shm().address(0), QUIET))
          .hasMessageContaining("reactor.rdma.shm.dir");
    }
  }
}
