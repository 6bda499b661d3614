package io.reactorrdma.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** The last release, which {@code test-support/released} builds once on each machine. */
public final class Release {
  private Release() {}

  /** Returns the jar of the release's {@code reactor-rdma} command. */
  public static Path commandJar() {
    return folder().resolve("reactor-rdma.jar");
  }

  /**
   * Compiles the main sources of one of the release's modules against today's classes, and returns
   * the JVM options that run them on those.
   */
  public static List<String> compile(String module, Path output) throws IOException {
    String today = System.getProperty("java.class.path");
    Path main = folder().resolve("source").resolve(module).resolve("src/main");
    List<String> arguments =
        new ArrayList<>(List.of("-proc:none", "-parameters", "-cp", today, "-d", "" + output));
    try (Stream<Path> files = Files.walk(main.resolve("java"))) {
      files.map(Path::toString).filter(name -> name.endsWith(".java")).forEach(arguments::add);
    }
    if (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments.toArray(String[]::new))
        != 0) {
      throw new AssertionError("The release's " + module + " no longer compiles");
    }
    return List.of("-cp", output + ":" + main.resolve("resources") + ":" + today);
  }

  private static Path folder() {
    return Machine.folderPrintedBy("test-support/released");
  }
}
