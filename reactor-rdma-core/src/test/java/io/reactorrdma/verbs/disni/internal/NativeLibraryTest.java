package io.reactorrdma.verbs.disni.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.ibm.disni.verbs.impl.NativeDispatcher;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.internal.library.BundledLibrary;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Guards;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.RdmaUnavailableException;
import io.reactorrdma.verbs.disni.Disni;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The native library and its errors, on a machine with no device. */
class NativeLibraryTest {
  private static final Path CLASSES = Path.of("target/classes").toAbsolutePath();
  private static final String FOLDER = "META-INF/native/reactor-rdma";

  @TempDir Path scratch;

  private static Path library() throws IOException {
    try (Stream<Path> files = Files.list(CLASSES.resolve(FOLDER))) {
      return files
          .filter(file -> file.endsWith(BundledLibrary.named("libreactor-rdma").fileName()))
          .findFirst()
          .orElseThrow();
    }
  }

  private static String outputOf(ProcessBuilder program) {
    try (Child child = Child.start(program)) {
      return child.awaitSuccess();
    }
  }

  private static ProcessBuilder connectProgram(String... jvmOptions) {
    return new ProcessBuilder(
        Child.javaCommand(List.of(jvmOptions), ConnectProgram.class, "127.0.0.1"));
  }

  @Test
  void itHasEveryNativeMethodAndNeedsOnlyRdmaCore() throws IOException {
    String symbols =
        outputOf(new ProcessBuilder("nm", "-D", "--defined-only", library().toString()));
    for (Class<?> type : List.of(NativeDispatcher.class, Native.class)) {
      Stream.of(type.getDeclaredMethods())
          .filter(method -> Modifier.isNative(method.getModifiers()))
          .filter(method -> !method.getName().endsWith("bindMethod"))
          .map(
              method ->
                  type.getName().replace('.', '_')
                      + "_"
                      + method.getName().replace("$$BlockHound$$_", "").replace("_", "_1"))
          .forEach(name -> assertThat(symbols).contains(" Java_" + name + "\n"));
    }

    assertThat(outputOf(new ProcessBuilder("readelf", "-d", library().toString())).lines())
        .filteredOn(line -> line.contains("NEEDED"))
        .allMatch(line -> line.matches(".*\\[(librdmacm|libibverbs|libc|libdl|ld-linux.*)\\.so.*"))
        .hasSizeGreaterThanOrEqualTo(2);
  }

  @Test
  void noDeviceIsNamedWithItsFixes() {
    ProcessBuilder program = connectProgram();
    // An empty /sys, so that the test also holds on a machine with a card.
    program.environment().put("SYSFS_PATH", scratch.toString());

    assertThat(outputOf(program)).contains("No RDMA device was found", "rdma link add");
  }

  @Test
  void aBrokenSystemLibraryIsNamedWithItsPackage() throws IOException {
    Files.writeString(scratch.resolve("librdmacm.so.1"), "not a library");
    ProcessBuilder program = connectProgram();
    program.environment().put("LD_LIBRARY_PATH", scratch.toString());

    assertThat(outputOf(program)).contains("librdmacm.so.1", "Install rdma-core");
  }

  @ParameterizedTest
  @ValueSource(strings = {"reactor.rdma.native.dir", "io.netty.native.workdir"})
  void aFolderThatCannotTakeTheLibraryIsNamedWithItsProperty(String property) throws IOException {
    Path folder = Files.createFile(scratch.resolve("a file")).resolve("folder");
    assertThat(outputOf(connectProgram("-D" + property + "=" + folder)))
        .contains(folder + ", because a file cannot be written", "-D" + property + "=FOLDER")
        .doesNotContain("noexec");
  }

  @Test
  void ourFolderWinsOverNettysAndIsLeftEmpty() {
    Path folder = scratch.resolve("with spaces/new");
    ProcessBuilder program =
        connectProgram(
            "-Dreactor.rdma.native.dir=" + folder, "-Dio.netty.native.workdir=/proc/absent");
    program.environment().put("SYSFS_PATH", scratch.toString());
    assertThat(outputOf(program)).contains("No RDMA device was found");
    assertThat(folder).isEmptyDirectory();
  }

  /**
   * Writes a copy of the library with some text changed, as {@code scratch} on a class path would
   * have it.
   */
  private Path changedLibrary(String text, String replacement) throws IOException {
    Path copy = Files.createDirectories(scratch.resolve(FOLDER)).resolve(library().getFileName());
    String bytes = Files.readString(library(), ISO_8859_1);
    assertThat(bytes.contains(text)).as("the library has " + text).isTrue();
    return Files.writeString(copy, bytes.replace(text, replacement), ISO_8859_1);
  }

  @ParameterizedTest
  @CsvSource({
    "GLIBC_2.28, GLIBC_9.99, glibc is older than 9.99",
    "IBVERBS_1.1, IBVERBS_9.9, Upgrade rdma-core",
    "ELF, elf, The file is damaged"
  })
  void eachCauseOfAFailedLoadGetsItsOwnAdvice(String text, String replacement, String advice)
      throws IOException {
    changedLibrary(text, replacement);
    assertThat(
            outputOf(connectProgram("-cp", scratch + ":" + System.getProperty("java.class.path"))))
        .contains(advice)
        .doesNotContain("=FOLDER", "Install rdma-core");
  }

  private static Child checkVersions(Path library) {
    return Child.start("bash", "src/main/c/check-versions.sh", library.toString());
  }

  @Test
  void itNeedsNoMoreThanTheOldestSupportedGlibcAndRdmaCore() throws IOException {
    try (Child check = checkVersions(library())) {
      assertThat(check.awaitSuccess()).isEmpty();
    }
    try (Child check = checkVersions(changedLibrary("GLIBC_2.28", "GLIBC_2.29"))) {
      assertThat(check.awaitExit()).isOne();
      assertThat(check.output()).contains("needs GLIBC_2.29", "statx@");
    }
  }

  @Test
  void whereClassesCannotBeDefinedAtRunTimeRealRdmaIsUnavailableAndSaysWhy() throws Exception {
    Class<?> provider =
        TwoApplicationsProgram.application(true).loadClass(RdmaProvider.class.getName());

    Object cause =
        provider.getMethod("unavailabilityCause").invoke(provider.getMethod("disni").invoke(null));

    assertThat((Throwable) cause).hasMessageContainingAll("Cannot start DiSNI", "native image");
    assertThat(cause.getClass().getName()).isEqualTo(RdmaUnavailableException.class.getName());
  }

  @Test
  void aMissingJvmFlagIsNamedExactly() {
    assertThatThrownBy(Disni::load)
        .hasMessageEndingWith("--add-exports java.base/sun.nio.ch=ALL-UNNAMED");
  }

  private ProcessBuilder buildWithNoCompiler(Path output, boolean release) {
    ProcessBuilder build =
        new ProcessBuilder(
            "bash",
            "src/main/c/build.sh",
            System.getProperty("java.home"),
            output.toString(),
            release ? "release" : "optional");
    build.environment().put("CC", "no-such-compiler");
    return build;
  }

  @Test
  void aBuildWithNoCompilerGoesOnAndSaysAtRunTimeWhatWasMissing() {
    Path classes = scratch.resolve("classes");
    outputOf(new ProcessBuilder("cp", "-r", CLASSES.toString(), classes.toString()));
    outputOf(buildWithNoCompiler(classes.resolve(FOLDER), false));
    String classPath =
        System.getProperty("java.class.path").replace(CLASSES.toString(), classes.toString());

    assertThat(outputOf(connectProgram("-cp", classPath)))
        .contains("built without a C compiler", "librdmacm-dev");
  }

  @Test
  void aReleaseBuildRefusesToGoWithoutTheLibrary() {
    try (Child build = Child.start(buildWithNoCompiler(scratch, true))) {
      assertThat(build.awaitExit()).isOne();
      assertThat(build.output()).contains("cannot be built without a C compiler");
    }
  }

  @Test
  void aSlowVerbOnAnEventLoopIsCaughtByBlockHound() throws IOException {
    NativeLibrary.load();

    assertThatThrownBy(() -> Fabric.on(Fabric.PLAIN_LOOP.next(), () -> Native.deviceNames(true)))
        .hasMessageContaining("Blocking call");
    assertThat(Guards.takeFindings()).hasSize(1);
  }

  @Test
  void addressesSurviveTheTripThroughASockaddr() throws IOException {
    byte[] linkLocal = InetAddress.getByName("fe80::1").getAddress();
    for (InetAddress ip :
        List.of(
            InetAddress.getByName("192.0.2.200"), Inet6Address.getByAddress(null, linkLocal, 7))) {
      InetSocketAddress address = new InetSocketAddress(ip, 65000);

      assertThat(SocketAddresses.decode(SocketAddresses.encode(address)))
          .hasToString(address.toString());
    }
  }
}
