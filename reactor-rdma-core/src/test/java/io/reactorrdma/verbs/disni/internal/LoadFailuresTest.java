package io.reactorrdma.verbs.disni.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.verbs.RdmaUnavailableException;
import io.reactorrdma.verbs.RdmaUnavailableException.Reason;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The causes that this machine cannot bring about. {@link NativeLibraryTest} has the others. */
class LoadFailuresTest {
  @Test
  void aMissingEpollLibraryIsNamed() {
    assertThat(LoadFailures.noEpoll(new UnsatisfiedLinkError()))
        .hasMessageContaining("Add io.netty:netty-transport-native-epoll");
  }

  @Test
  void mixedNettyVersionsAreNotTakenForAMissingLibrary() {
    Throwable mixed = new ExceptionInInitializerError(new NoSuchMethodError());
    assertThat(LoadFailures.noEpoll(mixed))
        .hasMessageContaining("differ in version")
        .hasMessageContaining("reactor-rdma-bom")
        .hasMessageNotContaining("Add ")
        .hasCause(mixed);
  }

  @Test
  void epollThatWasTurnedOffIsNotTakenForAMissingLibrary() {
    assertThat(LoadFailures.noEpoll(new UnsupportedOperationException()))
        .hasMessageContaining("io.netty.transport.noNative");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "Error loading shared library librdmacm.so.1: No such file or directory | PLATFORM | musl",
        "Error relocating /tmp/x.so: statx: symbol not found | PLATFORM | musl",
        "libnl-3.so.200: cannot open shared object file | RDMA_CORE | Install rdma-core",
        "/tmp/x.so: failed to map segment from shared object | FOLDER | SELinux"
      })
  void whatTheLinkerSaysPicksTheAdvice(String message, Reason reason, String advice) {
    RdmaUnavailableException failure =
        LoadFailures.notLinked("x.so", new UnsatisfiedLinkError(message));
    assertThat(failure.reason()).isEqualTo(reason);
    assertThat(failure.problem()).contains(message);
    assertThat(failure.fix()).contains(advice);
  }

  @Test
  void aProcessorThatNoReleaseHasIsToldToBuild() {
    assertThat(LoadFailures.notInJar("x.so", "ppc64le", null).fix())
        .startsWith("Build it on this machine");
    assertThat(LoadFailures.notInJar("x.so", "aarch64", null).fix()).contains("-Prelease");
  }

  @Test
  void aJvmThatDeniesNativeAccessIsToldTheFlag() {
    assertThat(LoadFailures.accessDenied(new IllegalCallerException()).fix())
        .endsWith("--enable-native-access=ALL-UNNAMED");
  }
}
