package io.reactorrdma.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The README's first command, in a fresh copy of the sources on a machine with no C compiler. It
 * takes three Maven builds.
 */
@Tag("full")
class LauncherTest {
  private static final Duration BUILD_TIME = Duration.ofMinutes(8);

  @TempDir Path folder;

  private ProcessBuilder launcher(String... arguments) {
    ProcessBuilder launcher =
        new ProcessBuilder(folder.resolve("a checkout/bin/reactor-rdma").toString());
    launcher.command().addAll(List.of(arguments));
    launcher.environment().put("CC", "no-such-compiler");
    return launcher.directory(folder.toFile());
  }

  private static String run(ProcessBuilder command) {
    try (Child child = Child.start(command)) {
      return child.awaitSuccess(BUILD_TIME);
    }
  }

  @Test
  void itBuildsWhenItMustAndServesWithoutTheNativeLibrary() throws IOException {
    Path copy = Files.createDirectory(folder.resolve("a checkout"));
    String copyCommand = "tar -c --exclude=target --exclude=.git -C \"$0\" . | tar -x -C \"$1\"";
    run(
        new ProcessBuilder(
            "bash", "-c", copyCommand, Machine.projectRoot().toString(), copy.toString()));
    assertThat(run(launcher("--help"))).contains("building", "serve");

    ProcessBuilder serve = launcher("serve");
    serve.environment().put("JAVA_OPTS", "-Xmx99m -XshowSettings:vm");
    try (ServerProcess server = ServerProcess.serve(serve)) {
      String port = "" + server.port();
      assertThat(server.child().output())
          .contains(
              "99.00M", "built without a C compiler", ":" + port + " (tcp)", ":" + port + " (shm)")
          .doesNotContain("building");
      assertThat(run(launcher("cli", "-p", port, "SET", "two words", "*"))).isEqualTo("OK\n");
      assertThat(run(launcher("cli", "-p", port, "--tcp", "GET", "two words"))).isEqualTo("*\n");
      ProcessBuilder withFlags = launcher("cli", "-p", port, "PING");
      withFlags.environment().put("JAVA_OPTS", "-XX:+PrintCommandLineFlags");
      assertThat(run(withFlags)).contains("-XX:TieredStopAtLevel=1", "PONG");
    }

    Path source =
        copy.resolve("reactor-rdma-cli/src/main/java/io/reactorrdma/cli/serve/ServeCommand.java");
    Files.writeString(
        source, Files.readString(source).replace("Listen on RDMA only", "Changed text"));
    assertThat(run(launcher("serve", "--help"))).contains("building", "Changed text");

    // The user follows the advice, and installs what the build lacked.
    ProcessBuilder withCompiler = launcher("--version");
    withCompiler.environment().remove("CC");
    assertThat(run(withCompiler)).contains("building");
    assertThat(run(withCompiler)).doesNotContain("building");
    try (JarFile jar =
        new JarFile(copy.resolve("reactor-rdma-cli/target/reactor-rdma.jar").toFile())) {
      assertThat(jar.stream().map(JarEntry::getName))
          .anyMatch(name -> name.matches(".*/libreactor-rdma-[^-]+[.]so"))
          .noneMatch(name -> name.endsWith("missing.txt"));
    }
  }
}
