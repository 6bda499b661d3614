package io.reactorrdma.server.deployment;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.verbs.RdmaProvider;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Real RDMA in two class loaders, on a host whose temporary folder is mounted noexec. */
@Lab
class RedeployLabTest {
  private static final String NOEXEC = "/tmp/noexec";

  @BeforeAll
  static void mountInTheGuest() {
    assertThat(Machine.labAddress()).isNotEmpty();
    try (Child mount =
        Child.start(
            "bash",
            "-c",
            "[ -e /run/job/start ] && mkdir -p $0 && mount -t tmpfs -o noexec tmp $0",
            NOEXEC)) {
      mount.awaitSuccess();
    }
  }

  private static List<String> options(String... more) {
    List<String> options =
        new ArrayList<>(
            List.of(
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:-BytecodeVerificationRemote",
                "-Djava.io.tmpdir=" + NOEXEC));
    options.addAll(List.of(more));
    return options;
  }

  @Test
  @Tag("full")
  void nettysFolderIsEnoughForTwoApplicationsWhichLeaveOnlyLibrdmacmsContext() {
    try (Child container =
        Child.java(
            options(Container.NO_NETTY_JFR, "-Dio.netty.native.workdir=/tmp/made/for/netty"),
            Container.class,
            Machine.labAddress())) {
      assertThat(container.awaitSuccess(PATIENCE.multipliedBy(2)).lines())
          .containsSubsequence(Container.expected("RDMA"))
          .contains("device contexts: 1");
    }
  }

  static final class Availability {
    private Availability() {}

    public static void main(String[] arguments) {
      System.out.println("first: " + RdmaProvider.disni().unavailabilityCause());
      System.setProperty("reactor.rdma.native.dir", "/tmp");
      System.out.println("with ours: " + RdmaProvider.disni().unavailabilityCause());
    }
  }

  @Tag("full")
  @Test
  void noexecIsNamedForOurLibraryAndForNettys() {
    try (Child program = Child.java(options(), Availability.class)) {
      assertThat(List.of(program.awaitLine("first: "), program.awaitLine("with ours: ")))
          .allSatisfy(
              line ->
                  assertThat(line)
                      .contains(
                          NOEXEC + ", because it is mounted noexec",
                          "-Dio.netty.native.workdir=FOLDER"));
    }
  }
}
