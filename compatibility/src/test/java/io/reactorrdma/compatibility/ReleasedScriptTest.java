package io.reactorrdma.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@code bin/released} in a small repository, with a script in Maven's place. */
class ReleasedScriptTest {
  /** It notes its arguments, waits while the file "hold" exists, and leaves jars as Maven would. */
  private static final String MAVEN =
      """
      #!/bin/sh
      echo "$@" >>"$STAGE/builds"
      while [ -e "$STAGE/hold" ]; do sleep 0.1; done
      for module in reactor-rdma-core reactor-rdma-client reactor-rdma-server reactor-rdma-cli \\
          reactor-rdma-spring-boot-starter examples; do
        mkdir -p $module/target/dependency
        cp "$STAGE/built-with-$CC.jar" $module/target/reactor-rdma.jar
        cp "$STAGE/built-with-$CC.jar" $module/target/dependency/library.jar
      done
      """;

  // As C compilers, these commands always find the RDMA headers, and never do.
  private static final String HEADERS = "true";
  private static final String NO_HEADERS = "false";

  @TempDir Path stage;
  private Path checkout;
  private String commit;

  @BeforeEach
  void makeARepositoryWithARelease() throws IOException {
    checkout = stage.resolve("checkout");
    Files.copy(
        Machine.projectRoot().resolve("bin/released"),
        Files.createDirectories(checkout.resolve("bin")).resolve("released"),
        StandardCopyOption.COPY_ATTRIBUTES);
    write(checkout.resolve("compatibility/src/main/java/Program.java"), "class Program {}");
    git("init", "--quiet");
    commit = commitAll();
    write(checkout.resolve("compatibility/releases/" + commit + "/flags.txt"), "--help");
    commitAll();

    assertThat(write(stage.resolve("tools/mvn"), MAVEN).toFile().setExecutable(true)).isTrue();
    writeJar(HEADERS, "META-INF/native/reactor-rdma/libreactor-rdma.so");
    writeJar(NO_HEADERS, "META-INF/native/reactor-rdma/missing.txt");
  }

  @Test
  void twoRunsAtOnceBuildOnceAndInstallNothing() throws IOException {
    Path other = stage.resolve("other");
    git("clone", "--quiet", checkout.toString(), other.toString());
    Path hold = write(stage.resolve("hold"), "");
    try (Child first = start(checkout, HEADERS);
        Child second = start(other, HEADERS)) {
      awaitABuild();
      Files.delete(hold);

      assertThat(folder(first)).isEqualTo(folder(second)).startsWith(stage.resolve("cache"));
    }
    assertThat(builds()).singleElement().asString().contains("package").doesNotContain("install");
    assertThat(other.resolve("compatibility/target/programs/" + commit + "/Program.class"))
        .exists();
  }

  @Test
  void aKilledBuildIsDoneAgainAndItsFilesRemoved() throws IOException {
    Path hold = write(stage.resolve("hold"), "");
    try (Child killed = start(checkout, HEADERS)) {
      awaitABuild();
    }
    Files.delete(hold);

    Path folder = run(HEADERS);
    assertThat(builds()).hasSize(2);
    assertThat(folder.resolve("reactor-rdma.jar")).exists();
    assertThat(folder.getParent()).isDirectoryNotContaining("glob:**/building.*");
  }

  @Test
  void aBuildWithoutTheHeadersLastsUntilTheyAreInstalled() throws IOException {
    Path incomplete = run(NO_HEADERS);
    assertThat(run(NO_HEADERS)).isEqualTo(incomplete);
    assertThat(builds()).hasSize(1);

    assertThat(run(HEADERS).resolve("reactor-rdma-core.jar"))
        .hasSameBinaryContentAs(stage.resolve("built-with-" + HEADERS + ".jar"));
    assertThat(builds()).hasSize(2);
  }

  @Test
  void aShallowCloneIsToldToFetchTheRest() {
    Path shallow = stage.resolve("shallow");
    git("clone", "--quiet", "--depth=1", checkout.toUri().toString(), shallow.toString());

    assertThat(failure(shallow)).contains(commit, "git fetch --unshallow", "fetch-depth: 0");
  }

  @Test
  void aTreeWithoutHistoryIsToldToCloneOrSkipTheTests() throws IOException {
    Files.move(checkout.resolve(".git"), stage.resolve("history"));

    assertThat(failure(checkout)).contains(commit, "git clone", "-DskipTests");
  }

  private Child start(Path tree, String compiler) {
    ProcessBuilder script = new ProcessBuilder(tree.resolve("bin/released").toString());
    script.environment().keySet().removeIf(variable -> variable.startsWith("GIT_"));
    script.environment().put("PATH", stage.resolve("tools") + ":" + System.getenv("PATH"));
    script.environment().put("RDMA_LAB_CACHE", stage.resolve("cache").toString());
    script.environment().put("STAGE", stage.toString());
    script.environment().put("CC", compiler);
    return Child.start(script);
  }

  private Path run(String compiler) {
    try (Child script = start(checkout, compiler)) {
      return folder(script);
    }
  }

  private static Path folder(Child script) {
    return Path.of(script.awaitSuccess().lines().reduce("", (earlier, later) -> later));
  }

  private String failure(Path tree) {
    try (Child script = start(tree, HEADERS)) {
      assertThat(script.awaitExit()).isEqualTo(1);
      return script.output();
    }
  }

  private void awaitABuild() {
    await().atMost(Machine.PATIENCE).until(() -> !builds().isEmpty());
  }

  private List<String> builds() throws IOException {
    Path log = stage.resolve("builds");
    return Files.exists(log) ? Files.readAllLines(log) : List.of();
  }

  private String commitAll() {
    git("add", ".");
    git("-c", "user.name=test", "-c", "user.email=", "commit", "--quiet", "--message=Change");
    return git("rev-parse", "HEAD").strip();
  }

  private String git(String... arguments) {
    List<String> command = new ArrayList<>(List.of("git"));
    command.addAll(List.of(arguments));
    ProcessBuilder builder = new ProcessBuilder(command).directory(checkout.toFile());
    // A hook that runs the tests sets variables which would point git at the project's repository.
    builder.environment().keySet().removeIf(variable -> variable.startsWith("GIT_"));
    builder.environment().put("GIT_CONFIG_GLOBAL", "/dev/null");
    try (Child git = Child.start(builder)) {
      return git.awaitSuccess();
    }
  }

  private void writeJar(String compiler, String entry) throws IOException {
    Path jar = stage.resolve("built-with-" + compiler + ".jar");
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(jar))) {
      out.putNextEntry(new ZipEntry(entry));
    }
  }

  private static Path write(Path file, String text) throws IOException {
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }
}
