package io.reactorrdma.server.deployment;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.connection.internal.polling.DefaultLoops;
import io.reactorrdma.endpoint.RdmaResources;
import io.reactorrdma.testing.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("full")
class RedeployTest {
  @TempDir Path folder;

  @ParameterizedTest(name = "without epoll: {0}")
  @ValueSource(booleans = {false, true})
  void twoApplicationsRunSideBySideAndLeaveNothingBehind(boolean withoutEpoll) throws IOException {
    List<String> options =
        List.of(
            Container.NO_NETTY_JFR,
            "-Dreactor.rdma.shm.dir=" + folder,
            "-Dio.netty.transport.noNative=" + withoutEpoll);
    try (Child container = Child.java(options, Container.class, "127.0.0.1")) {
      assertThat(container.awaitSuccess(PATIENCE.multipliedBy(3)).lines())
          .containsSubsequence(Container.expected("SHARED_MEMORY"))
          .noneMatch(line -> line.matches(".*(WARN|ERROR) .*"));
    }
    try (Stream<Path> files = Files.walk(folder, 2)) {
      assertThat(files.skip(2).map(file -> file.getFileName().toString())).containsExactly("lock");
    }
  }

  @Test
  void aShutdownOnAnEventLoopIsRefused() {
    assertThatThrownBy(() -> DefaultLoops.group().submit(RdmaResources::shutdown).sync())
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("cannot run on reactor-rdma-io");
  }
}
