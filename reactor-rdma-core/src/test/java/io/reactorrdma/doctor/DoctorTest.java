package io.reactorrdma.doctor;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.doctor.Diagnosis.Check;
import io.reactorrdma.doctor.Diagnosis.Status;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.RdmaUnavailableException;
import java.io.IOException;
import java.net.InetAddress;
import org.junit.jupiter.api.Test;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** On a host with no RDMA device. */
class DoctorTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  @Test
  void theProvidersProblemAndFixAreReportedEvenToAThreadThatMustNotBlock() {
    Throwable cause = RdmaProvider.disni().unavailabilityCause();
    Diagnosis diagnosis =
        Mono.defer(() -> Doctor.examine(RdmaSettings.defaults().withProvider(RdmaProvider.shm())))
            .subscribeOn(Schedulers.parallel())
            .block(PATIENCE);
    assertThat(diagnosis.usable()).isFalse();
    assertThat(diagnosis.checks()).contains(Examination.unavailable(cause));
  }

  @Test
  void aFullStopInAProblemDoesNotStartItsFix() {
    Throwable cause =
        new RdmaUnavailableException(
            RdmaUnavailableException.Reason.FOLDER, "/mnt/vol. 2 is noexec", "Use another", null);
    assertThat(Examination.unavailable(cause))
        .isEqualTo(new Check("devices", Status.FAIL, "/mnt/vol. 2 is noexec", "Use another"));
  }

  @Test
  void aBrokenClassPathIsSignalledAndDoesNotLeaveTheCallerWaiting() {
    Error broken = new NoClassDefFoundError("gone");
    Mono<Object> examination =
        Doctor.offLoop(
            () -> {
              throw broken;
            });
    assertThat(examination.materialize().block(PATIENCE).getThrowable()).isSameAs(broken);
  }

  @Test
  void theDiagnosisIsForTheGivenSettings() {
    Diagnosis diagnosis =
        Doctor.inspect(RdmaSettings.defaults().withPinnedBudget(4096)).block(PATIENCE);
    assertThat(diagnosis.memlock().connections()).isZero();
  }

  @Test
  void theSelfTestPassesOnSharedMemory() {
    assertThat(SelfTest.failureAt(LOOPBACK, RdmaSettings.defaults())).isNull();
  }

  @Test
  void aSelfTestThatFailsSaysWhy() {
    assertThat(SelfTest.failureAt(LOOPBACK, RdmaSettings.defaults().withPinnedBudget(1)))
        .contains("pinnedBudget");
  }

  @Test
  void aFailureIsDescribedInOneLineWithEachMessageOnce() {
    IOException root = new IOException("peer said\r\nno");
    Throwable failure = new IOException("Cannot connect", new IOException(root));
    assertThat(Doctor.describe(Exceptions.propagate(failure)))
        .isEqualTo("Cannot connect: java.io.IOException: peer said  no");
  }

  @Test
  void aCircleOfCausesIsDescribedToo() {
    IOException first = new IOException("first");
    first.initCause(new IOException("second", first));
    assertThat(Doctor.describe(first)).startsWith("first: second");
  }

  @Test
  void loopbackHasNoDevice() {
    assertThat(Doctor.deviceOf(LOOPBACK)).isEmpty();
  }

  @Test
  void memlockIsNotLimitedWithoutADeviceOrToLessThanNothing() {
    assertThatIllegalArgumentException().isThrownBy(() -> Doctor.limitMemlock(-1));
    assertThatThrownBy(() -> Doctor.limitMemlock(1 << 20).block(PATIENCE))
        .hasCauseInstanceOf(IOException.class);
  }
}
