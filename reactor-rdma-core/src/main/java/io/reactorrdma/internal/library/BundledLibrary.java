package io.reactorrdma.internal.library;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.reactorrdma.verbs.RdmaUnavailableException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A native library that the jar may carry for this machine. Its methods block. Immutable. */
public record BundledLibrary(String fileName) {
  private static final String RESOURCES = "/META-INF/native/reactor-rdma/";

  /** Loads a library from its unpacked file. */
  @FunctionalInterface
  public interface Loader<T> {
    T load(Path file) throws IOException;
  }

  /** Binds a native method to the library's function {@code symbol}, if it has one. */
  @FunctionalInterface
  public interface Binder {
    void bindMethod(Class<?> type, String name, String descriptor, String symbol);
  }

  /**
   * Returns this machine's build of a library. The stem has its "lib", since a tool that relocates
   * Reactor rewrites each string that begins with "reactor".
   */
  public static BundledLibrary named(String stem) {
    return new BundledLibrary("%s-%s.so".formatted(stem, processor()));
  }

  /**
   * Binds a class's native methods. By itself the JVM looks for functions that are named after the
   * class, and would find none in a relocated jar.
   *
   * @param prefix what the functions' names begin with
   */
  public static void bind(Class<?> type, String prefix, Binder binder) {
    // Not only the native ones: an agent such as BlockHound gives those a wrapper and a new name.
    for (Method method : type.getDeclaredMethods()) {
      String name = method.getName();
      MethodType signature =
          MethodType.methodType(method.getReturnType(), method.getParameterTypes());
      binder.bindMethod(
          type, name, signature.toMethodDescriptorString(), prefix + name.replace("_", "_1"));
    }
  }

  /** Returns the processor as {@code uname -m} names it. */
  public static String processor() {
    return System.getProperty("os.arch").replace("amd64", "x86_64");
  }

  /** Returns what the build lacked, if it had to leave the RDMA library out; and otherwise null. */
  public static @Nullable String missingAtBuild() {
    try (InputStream note = BundledLibrary.class.getResourceAsStream(RESOURCES + "missing.txt")) {
      return note == null ? null : new String(note.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public boolean isInJar() {
    return BundledLibrary.class.getResource(RESOURCES + fileName) != null;
  }

  /**
   * Loads the library for the classes of this jar. That binds only the owner's native method {@code
   * bindMethod}, which is a {@link Binder} for the rest.
   */
  public void loadFor(Class<?> owner) throws RdmaUnavailableException {
    load(
        file -> {
          Path note = file.resolveSibling(fileName + ".owner");
          try {
            Files.writeString(note, owner.getName().replace('.', '/'));
            System.load(file.toString());
            return file;
          } finally {
            Files.deleteIfExists(note);
          }
        });
  }

  /**
   * Unpacks the library, has it loaded, and deletes the file. Each call makes a new file, since the
   * JVM lets only one class loader have a given file.
   */
  public <T> T load(Loader<T> loader) throws RdmaUnavailableException {
    NativeFolder parent = NativeFolder.ours();
    try (InputStream library =
        requireNonNull(BundledLibrary.class.getResourceAsStream(RESOURCES + fileName))) {
      Path folder = parent.createPrivateFolder();
      Path file = folder.resolve(fileName).toAbsolutePath();
      try {
        Files.copy(library, file);
        return loader.load(file);
      } finally {
        // NFS keeps a deleted file that is in use, and then its folder cannot go. That does no
        // harm.
        boolean unused = file.toFile().delete() && folder.toFile().delete();
      }
    } catch (RdmaUnavailableException e) {
      throw e;
    } catch (IOException e) {
      throw parent.unwritable(e);
    }
  }
}
