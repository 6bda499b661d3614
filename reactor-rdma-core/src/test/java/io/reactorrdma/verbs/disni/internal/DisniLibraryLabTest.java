package io.reactorrdma.verbs.disni.internal;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaListener;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.ChangesGuest;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Mono;

@Lab
class DisniLibraryLabTest {
  @RegisterExtension final Fabric fabric = Fabric.disni();

  @Tag("full")
  @Test
  void aProgramWrittenOnlyOnDisniRunsOnOurLibrary() {
    List<String> flags =
        List.of("-Xcheck:jni", "--add-exports", "java.base/sun.nio.ch=ALL-UNNAMED");
    try (Child program = Child.java(flags, DisniOnlyProgram.class, Machine.labAddress())) {
      assertThat(program.awaitSuccess())
          .containsSubsequence(
              "status 0",
              "status 0",
              "received hello, read hello from /" + Machine.labAddress() + ":19191",
              "closed")
          .doesNotContain("WARNING");
    }
  }

  @Tag("full")
  @Test
  void tooLowAMemlockLimitIsNamedAndHarmsNothingElse() {
    List<String> command =
        new ArrayList<>(
            List.of("setpriv", "--bounding-set", "-ipc_lock", "prlimit", "--memlock=65536"));
    command.addAll(
        Child.javaCommand(List.of("-Xcheck:jni"), ConnectProgram.class, Machine.labAddress()));

    try (Child program = Child.start(new ProcessBuilder(command))) {
      assertThat(program.awaitSuccess())
          .containsSubsequence(
              "pinned 4096", "of 64 KiB used", "memlock (ulimit -l)", "pinned again 4096")
          .doesNotContain("WARNING");
    }
  }

  @Tag("full")
  @Test
  @ChangesGuest
  void rootOfAUserNamespaceKeepsToTheMemlockLimitWhichAllItsApplicationsShare() {
    List<String> command =
        new ArrayList<>(List.of("prlimit", "--memlock=8388608", "unshare", "-Ur"));
    command.addAll(
        Child.javaCommand(List.of(), TwoApplicationsProgram.class, Machine.labAddress()));

    try (Child program = Child.start(new ProcessBuilder(command))) {
      assertThat(program.awaitSuccess())
          .contains("first: pinned " + (5 << 20))
          .containsPattern(
              "second: The pinned-memory budget is spent: 5\\d{3} of 8192 KiB used.*; pinned 4096");
    }
  }

  @Test
  @Tag("full")
  @ChangesGuest
  void trueRootMayPassTheMemlockLimit() {
    List<String> command = new ArrayList<>(List.of("prlimit", "--memlock=65536"));
    command.addAll(
        Child.javaCommand(List.of(), TwoApplicationsProgram.class, Machine.labAddress()));

    try (Child program = Child.start(new ProcessBuilder(command))) {
      assertThat(program.awaitSuccess())
          .contains("first: pinned " + (5 << 20), "second: pinned " + (5 << 20));
    }
  }

  @Test
  void anAddressThatNoDeviceHasIsNamed() {
    assertThatThrownBy(
            () -> RdmaEndpoints.create().listen(new InetSocketAddress("192.0.2.77", 0)).block())
        .hasMessageContaining("No RDMA device has the address 192.0.2.77");
  }

  @Test
  void aCompletionVectorThatTheDeviceLacksIsNamed() {
    RdmaEndpoints endpoints =
        RdmaEndpoints.create().settings(settings -> settings.withCompletionVector(999));

    assertThatThrownBy(() -> endpoints.resolve(fabric.address(1)).block())
        .hasMessageContaining("no completion vector 999");
  }

  @Test
  void theKernelAgreesThatClosedConnectionsLeaveNothing() {
    RdmaEndpoints endpoints = RdmaEndpoints.create();
    RdmaListener listener = endpoints.listen(fabric.address(0)).block(PATIENCE);
    listener
        .requests()
        .flatMap(request -> request.accept().flatMap(RdmaEndpoint::close).onErrorComplete())
        .subscribe();
    Mono<RdmaEndpoint> connect =
        endpoints.resolve(listener.localAddress()).flatMap(RdmaEndpoint::connect);

    for (int i = 0; i < 20; i++) {
      Mono.usingWhen(connect, endpoint -> endpoint.register(4096).then(), RdmaEndpoint::close)
          .onErrorComplete()
          .block(PATIENCE);
    }
    listener.close().block(PATIENCE);
    fabric.awaitNoHandles();

    for (String kind : List.of("qp", "cq", "pd", "mr", "cm_id")) {
      try (Child rdma = Child.start("rdma", "resource", "show", kind)) {
        assertThat(rdma.awaitSuccess())
            .as(kind)
            .doesNotContain("pid " + ProcessHandle.current().pid() + " ");
      }
    }
  }
}
