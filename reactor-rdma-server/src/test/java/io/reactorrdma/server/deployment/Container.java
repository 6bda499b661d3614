package io.reactorrdma.server.deployment;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Deploys the same application twice in one JVM, each with its own copy of every jar, as a servlet
 * container or Flink does. It uses nothing but the JDK, and prints what it sees.
 */
final class Container {
  /** Netty gives the flight recorder a listener that it never takes back, unless told not to. */
  static final String NO_NETTY_JFR = "-Dio.netty.jfr.enabled=false";

  private static final Pattern OURS =
      Pattern.compile("eventpoll|eventfd|timerfd|rdma_cm|/reactor-rdma-");

  private final List<WeakReference<ClassLoader>> loaders = new ArrayList<>();

  private Container() {}

  public static void main(String[] arguments) throws Exception {
    Container container = new Container();
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    container.run(arguments[0]);
    report(
        "threads",
        () -> {
          System.gc(); // The JDK's thread that frees a dropped cache ends with that cache.
          return Thread.getAllStackTraces().keySet().stream()
              .filter(thread -> !before.contains(thread))
              .map(Thread::getName);
        });
    report("descriptors", () -> descriptors().filter(OURS.asPredicate()));
    System.out.println(
        "device contexts: " + descriptors().filter(target -> target.contains("uverbs")).count());
    report("pinned", () -> lines("status").filter(line -> line.matches("VmPin:\\s*[1-9].*")));
    report(
        "class loaders",
        () -> {
          System.gc();
          return container.loaders.stream()
              .map(WeakReference::get)
              .filter(Objects::nonNull)
              .map(Object::toString);
        });
    report(
        "mappings",
        () -> {
          System.gc();
          return lines("maps").filter(line -> line.matches(".*(/process-|libreactor-rdma).*"));
        });
  }

  private void run(String host) throws Exception {
    UnaryOperator<String> first = deploy(host);
    UnaryOperator<String> second = deploy(host);
    String firstPort = first.apply("start");
    String secondPort = second.apply("start");
    System.out.println("first to second: " + first.apply(secondPort));
    System.out.println("second to first: " + second.apply(firstPort));
    System.out.println("first: " + first.apply("stop"));
    System.out.println("second alone: " + second.apply(secondPort));
    System.out.println("first again: " + first.apply(first.apply("start")));
    System.out.println("both: " + first.apply("stop") + ", " + second.apply("stop"));
    System.out.println(
        "at once: "
            + Thread.getAllStackTraces().keySet().stream()
                .map(Thread::getName)
                .filter(name -> name.startsWith("reactor-rdma"))
                .toList());
  }

  @SuppressWarnings("unchecked")
  private UnaryOperator<String> deploy(String host) throws Exception {
    List<URL> jars = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(":", -1)) {
      // That library would look for its services in the container's own class loader.
      if (!entry.contains("/context-propagation/")) {
        jars.add(Path.of(entry).toUri().toURL());
      }
    }
    ClassLoader loader =
        new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    loaders.add(new WeakReference<>(loader));
    return (UnaryOperator<String>)
        loader
            .loadClass(Container.class.getPackageName() + ".WebApplication")
            .getConstructor(String.class)
            .newInstance(host);
  }

  /** Prints what is left, as soon as that is nothing or the wait is over. */
  private static void report(String kind, Callable<Stream<String>> left) throws Exception {
    for (int tries = 0; tries < 200 && left.call().findAny().isPresent(); tries++) {
      Thread.sleep(100);
    }
    System.out.println(kind + " left: " + left.call().toList());
  }

  private static Stream<String> lines(String file) throws IOException {
    return Files.readAllLines(Path.of("/proc/self", file)).stream();
  }

  private static Stream<String> descriptors() throws IOException {
    List<String> targets = new ArrayList<>();
    try (DirectoryStream<Path> links = Files.newDirectoryStream(Path.of("/proc/self/fd"))) {
      for (Path link : links) {
        try {
          targets.add(Files.readSymbolicLink(link).toString());
        } catch (NoSuchFileException closedMeanwhile) {
          // It is not left, then.
        }
      }
    }
    return targets.stream().filter(target -> !target.endsWith(".jar"));
  }

  /** Returns the lines that a good run prints. */
  static List<String> expected(String transport) {
    String reply = "300000 bytes over " + transport;
    return List.of(
        "first to second: " + reply,
        "second to first: " + reply,
        "first: stopped",
        "second alone: " + reply,
        "first again: " + reply,
        "both: stopped, stopped",
        "at once: []",
        "threads left: []",
        "descriptors left: []",
        "pinned left: []",
        "class loaders left: []",
        "mappings left: []");
  }
}
