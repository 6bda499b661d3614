package io.reactorrdma.channel;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Lab;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Processes that see one shm folder from different namespaces. Only root can make those. */
@Lab
class ShmNamespacesLabTest {
  @TempDir Path folder;

  private Child start(List<String> prefix, String... arguments) {
    List<String> command = new ArrayList<>(prefix);
    command.addAll(
        Child.javaCommand(
            List.of("-Dreactor.rdma.shm.dir=" + folder), EchoProgram.class, arguments));
    return Child.start(new ProcessBuilder(command));
  }

  @Tag("full")
  @Test
  void eachNetworkNamespaceHasItsOwnPortsWhateverItsPidNamespace() throws IOException {
    try (Child first = start(List.of("unshare", "--net"), "server", "0")) {
      first.awaitLine("ready");
      try (Child second = start(List.of("unshare", "--net"), "server", "0")) {
        second.awaitLine("ready");
        List<String> besideTheFirst =
            List.of(
                "nsenter",
                "--net=/proc/" + first.process().pid() + "/ns/net",
                "unshare",
                "--pid",
                "--fork",
                "--mount-proc");
        second.process().destroyForcibly().onExit().join();
        assertThat(listeners()).hasSize(2);

        try (Child client = start(besideTheFirst, "clients", "1")) {
          client.awaitLine("ready");

          assertThat(EchoProgram.ask(first)).startsWith("1 open");
          assertThat(listeners()).as("those left after the client's sweep").hasSize(1);
        }
      }
    }
  }

  private List<Path> listeners() throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files.filter(file -> file.getFileName().toString().contains("@")).toList();
    }
  }
}
