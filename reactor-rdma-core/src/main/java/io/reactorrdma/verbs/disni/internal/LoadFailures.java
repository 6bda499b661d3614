package io.reactorrdma.verbs.disni.internal;

import io.reactorrdma.internal.Text;
import io.reactorrdma.internal.library.NativeFolder;
import io.reactorrdma.verbs.RdmaUnavailableException;
import io.reactorrdma.verbs.RdmaUnavailableException.Reason;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out why a native library did not load, and gives each cause its own advice. It blocks. */
final class LoadFailures {
  private static final Set<String> RELEASED_PROCESSORS = Set.of("x86_64", "aarch64");
  private static final Pattern MISSING_VERSION =
      Pattern.compile("version `(GLIBC|IBVERBS|RDMACM)_([0-9.]+)' not found");
  private static final String INSTALL_TOOLS =
      "Install gcc, libibverbs-dev and librdmacm-dev, then run bin/reactor-rdma or 'mvn package' again";

  private LoadFailures() {}

  static RdmaUnavailableException notLinux(String system) {
    return new RdmaUnavailableException(
        Reason.PLATFORM,
        "Real RDMA needs Linux, and this is " + system,
        "Use a loopback address, which means shared memory, or a Linux host",
        null);
  }

  /** {@code missingAtBuild} is the note that a build without a toolchain leaves. */
  static RdmaUnavailableException notInJar(
      String name, String processor, @Nullable String missingAtBuild) {
    String lacks = "This copy of reactor-rdma lacks its native library " + name;
    if (missingAtBuild != null) {
      return new RdmaUnavailableException(
          Reason.PACKAGING,
          lacks + ", because it was built without " + missingAtBuild,
          INSTALL_TOOLS,
          null);
    }
    if (!RELEASED_PROCESSORS.contains(processor)) {
      return new RdmaUnavailableException(
          Reason.PLATFORM,
          lacks + ", because releases are for x86-64 and arm64",
          "Build it on this machine. " + INSTALL_TOOLS,
          null);
    }
    return new RdmaUnavailableException(
        Reason.PACKAGING,
        lacks + ", because it was built for another processor or repackaged without it",
        "Use a jar built with 'mvn -Prelease', and keep its folder META-INF/native/reactor-rdma",
        null);
  }

  /** The dynamic linker says what went wrong only in words, so those are what this goes by. */
  static RdmaUnavailableException notLinked(String name, UnsatisfiedLinkError failure) {
    String message = Text.reason(failure);
    BiFunction<Reason, String, RdmaUnavailableException> advise =
        (reason, fix) ->
            new RdmaUnavailableException(
                reason, "Cannot load " + name + " (" + message + ")", fix, failure);
    Matcher version = MISSING_VERSION.matcher(message);
    if (version.find()) {
      return version.group(1).equals("GLIBC")
          ? advise.apply(
              Reason.PLATFORM,
              "This host's glibc is older than %s. Use a jar built with 'mvn -Prelease', which needs glibc 2.28, and the host's own rdma-core"
                  .formatted(version.group(2)))
          : advise.apply(Reason.RDMA_CORE, "Upgrade rdma-core to version 23 or later");
    }
    if (message.contains("Error loading shared library") || message.contains("Error relocating")) {
      return advise.apply(
          Reason.PLATFORM,
          "This host's C library is musl, as on Alpine. Use an image with glibc, such as Debian's");
    }
    if (Stream.of("libibverbs", "librdmacm", "libnl").anyMatch(message::contains)) {
      return advise.apply(
          Reason.RDMA_CORE,
          "Install rdma-core's libraries (on Debian: libibverbs1 librdmacm1 ibverbs-providers; on RHEL: libibverbs librdmacm)");
    }
    RdmaUnavailableException folder = NativeFolder.ours().fault(failure);
    if (folder != null) {
      return folder;
    }
    if (message.contains("failed to map segment") || message.contains("Permission denied")) {
      return advise.apply(
          Reason.FOLDER,
          "A policy such as SELinux or fapolicyd may forbid libraries in %s. Name a folder that it allows with -D%s=FOLDER"
              .formatted(NativeFolder.ours().path(), NativeFolder.ours().property()));
    }
    return advise.apply(
        Reason.PACKAGING,
        "The file is damaged. Check that no build step filters META-INF/native/reactor-rdma as text");
  }

  static RdmaUnavailableException accessDenied(IllegalCallerException failure) {
    Module ours = LoadFailures.class.getModule();
    return new RdmaUnavailableException(
        Reason.JVM,
        "This JVM does not let reactor-rdma load native libraries",
        "Start java with --enable-native-access=ALL-UNNAMED"
            + (ours.isNamed() ? ",io.netty.common," + ours.getName() : ""),
        failure);
  }

  static RdmaUnavailableException noDisni(Throwable failure) {
    Throwable cause = Objects.requireNonNullElse(failure.getCause(), failure);
    if (cause instanceof IllegalCallerException denied) {
      return accessDenied(denied);
    }
    return new RdmaUnavailableException(
        Reason.PACKAGING,
        "Cannot start DiSNI, whose classes real RDMA defines at run time (" + cause + ")",
        "Run on a JVM and not as a native image, with the classes of com.ibm.disni:disni 2.1 readable as resources, and no method renamed",
        failure);
  }

  static RdmaUnavailableException noEpoll(Throwable cause) {
    boolean mixed =
        Stream.iterate(cause, Objects::nonNull, Throwable::getCause)
            .anyMatch(IncompatibleClassChangeError.class::isInstance);
    String fix;
    if (mixed) {
      fix =
          "Netty's jars differ in version: give them all the same one, as importing io.reactorrdma:reactor-rdma-bom does";
    } else if (cause instanceof UnsupportedOperationException) {
      fix = "Remove -Dio.netty.transport.noNative, which turns it off";
    } else {
      RdmaUnavailableException folder = NativeFolder.nettys().fault(cause);
      if (folder != null) {
        return folder;
      }
      fix = "Add io.netty:netty-transport-native-epoll with the classifier for this machine";
    }
    return new RdmaUnavailableException(
        Reason.EPOLL, "Real RDMA needs Netty's epoll transport", fix, cause);
  }

  static RdmaUnavailableException noConnections(String devices) {
    return new RdmaUnavailableException(
        Reason.NO_DEVICE,
        "No RDMA device here (%s) has reliable connected queue pairs, which reactor-rdma needs. Amazon's EFA is such a device"
            .formatted(devices),
        "Use TCP between such hosts, or a host with InfiniBand, RoCE or iWARP",
        null);
  }

  static RdmaUnavailableException noDevice() {
    return new RdmaUnavailableException(
        Reason.NO_DEVICE,
        "No RDMA device was found",
        "Load the card's driver and install ibverbs-providers, pass /dev/infiniband into the container, or add Soft-RoCE with 'rdma link add rxe0 type rxe netdev eth0'. A loopback address needs no device",
        null);
  }
}
