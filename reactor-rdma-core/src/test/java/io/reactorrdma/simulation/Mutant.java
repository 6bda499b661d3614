package io.reactorrdma.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;

/** The product with one line of its source changed, compiled and loaded apart from the real one. */
final class Mutant extends URLClassLoader {
  private static final Path MODULE =
      Path.of(System.getProperty("project.root"), "reactor-rdma-core");

  private Mutant(Path changed) throws IOException {
    super(
        new URL[] {
          changed.toUri().toURL(),
          MODULE.resolve("target/classes").toUri().toURL(),
          MODULE.resolve("target/test-classes").toUri().toURL()
        },
        Mutant.class.getClassLoader());
  }

  /** Replaces the one match of {@code pattern} in the source of {@code type}. */
  static Mutant of(Path folder, String type, String pattern, String replacement)
      throws IOException {
    Path original = MODULE.resolve("src/main/java/io/reactorrdma/" + type + ".java");
    String source = Files.readString(original);
    assertThat(source.split(pattern, -1)).as("the pieces around %s", pattern).hasSize(2);
    Path changed =
        Files.writeString(
            folder.resolve(original.getFileName()), source.replaceFirst(pattern, replacement));
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-proc:none", "-d", folder.toString(), changed.toString()))
        .as("the compiler's status")
        .isZero();
    return new Mutant(folder);
  }

  String firstFailure(Class<?> simulation, int seeds) throws ReflectiveOperationException {
    return (String)
        loadClass(simulation.getName()).getMethod("firstFailure", int.class).invoke(null, seeds);
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    if (!name.startsWith("io.reactorrdma.")) {
      return super.loadClass(name, resolve);
    }
    synchronized (getClassLoadingLock(name)) {
      Class<?> loaded = findLoadedClass(name);
      return loaded == null ? findClass(name) : loaded;
    }
  }
}
