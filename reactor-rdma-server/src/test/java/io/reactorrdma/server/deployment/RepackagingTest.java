package io.reactorrdma.server.deployment;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.internal.library.BundledLibrary;
import io.reactorrdma.resp.internal.CallFrames;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.verbs.RdmaProvider;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.netty.DisposableServer;

/** The library after a build tool has rewritten its jar. */
class RepackagingTest {
  @TempDir Path folder;

  static final class Program {
    private Program() {}

    public static void main(String[] arguments) throws InterruptedException {
      DisposableServer server =
          RdmaServer.create()
              .host(arguments[0])
              .port(0)
              .handle(RespHandler.builder().include(Cache.create()).build())
              .bindNow(PATIENCE);
      RespClient client =
          RespClient.builder(RdmaClient.create().host(arguments[0]).port(server.port()))
              .timeout(PATIENCE)
              .build();
      // Long writes load the shm library, and later ones would use it.
      long bytes =
          Flux.range(0, 50)
              .concatMap(i -> client.call("ECHO", "x".repeat(40_000)))
              .map(reply -> reply.asString().length())
              .reduce(Integer::sum)
              .block(PATIENCE);
      System.out.println(RdmaProvider.class.getName() + " echoed " + bytes);
      System.out.println("calls go as " + CallFrames.CALL);
      System.out.println("real RDMA: " + RdmaProvider.disni().unavailabilityCause());
    }
  }

  /**
   * Runs a copy of the project's classes and DiSNI's, as shading would make it with relocations to
   * names of the same length.
   */
  private String relocatedRun(boolean keepServices, String host) throws IOException {
    List<String> classPath = new ArrayList<>(List.of(folder.toString()));
    for (String entry : System.getProperty("java.class.path").split(":", -1)) {
      Path source = Path.of(entry);
      if (Files.isDirectory(source)) {
        relocate(source, keepServices);
      } else if (source.getFileName().toString().matches("(reactor-rdma|disni)-.*")) {
        try (FileSystem jar = FileSystems.newFileSystem(source)) {
          relocate(jar.getPath("/"), keepServices);
        }
      } else {
        classPath.add(entry);
      }
    }
    List<String> command =
        Child.javaCommand(
            List.of(
                "-cp",
                String.join(":", classPath),
                "-verbose:jni",
                "-Dreactor.rdma.shm.dir=" + folder),
            Program.class,
            host);
    command.set(command.size() - 2, renamed(Program.class.getName()));
    try (Child program = Child.start(new ProcessBuilder(command))) {
      program.awaitExit();
      return program.output();
    }
  }

  private void relocate(Path root, boolean keepServices) throws IOException {
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        String name = root.relativize(file).toString();
        if (keepServices || !name.contains("/services/")) {
          Path copy = folder.resolve(renamed(name));
          String bytes = Files.readString(file, ISO_8859_1);
          Files.createDirectories(copy.getParent());
          Files.writeString(copy, name.endsWith(".so") ? bytes : renamed(bytes), ISO_8859_1);
        }
      }
    }
  }

  private static String renamed(String text) {
    return text.replaceAll("io([./])reactorrdma", "my$1shaded_rdma")
        .replaceAll("com([./])ibm[./]disni", "my$1own$1di_sni")
        // A relocation of Reactor's package catches each string constant that begins like it.
        .replaceAll("(?s)(\\x01\\x00.)reactor(?=-|\\.call)", "$1shaded.");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void relocatedClassesLoadBothNativeLibraries(boolean keepServices) throws IOException {
    String output = relocatedRun(keepServices, "127.0.0.1");

    assertThat(output)
        .contains(
            "my.shaded_rdma.verbs.RdmaProvider echoed 2000000",
            "calls go as reactor.call",
            "native method my.own.di_sni.verbs.impl.NativeDispatcher._allocPd")
        .containsPattern("real RDMA: (null|.*No RDMA device)");
    assertThat(folder).isDirectoryContaining("glob:**/reactor-rdma-*");
    assertThat(
            output.contains("native method my.shaded_rdma.verbs.shm.internal.file.ShmLibrary.copy"))
        .isEqualTo(
            new BundledLibrary("libreactor-rdma-shm-x86_64.so").isInJar()
                && BundledLibrary.processor().equals("x86_64"));
  }

  @Test
  @Lab
  @Tag("full")
  void relocatedClassesRunOnRealRdma() throws IOException {
    assertThat(relocatedRun(true, Machine.labAddress()))
        .contains("my.shaded_rdma.verbs.RdmaProvider echoed 2000000", "real RDMA: null");
  }
}
