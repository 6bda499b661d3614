package io.reactorrdma.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import io.reactorrdma.cli.Invocation;
import io.reactorrdma.cli.perf.PerfSelfTest;
import io.reactorrdma.doctor.internal.Doctor;
import io.reactorrdma.doctor.internal.DoctorReport;
import java.net.InetAddress;
import org.junit.jupiter.api.Test;

/** On a host with no RDMA device. */
class DoctorTest {
  @Test
  void withNoDeviceItFailsAndNamesTheFix() {
    assertThat(Invocation.of("doctor").exitedWith(1).out())
        .containsPattern("FAIL +devices .*\\R +Fix: \\w+")
        .contains("memlock", "Real RDMA is not usable");
  }

  @Test
  void itsJsonGivesEveryFailureAFix() {
    JsonObject report = Invocation.of("doctor --json").exitedWith(1).json();
    assertThat(report.get("usable").getAsBoolean()).isFalse();
    assertThat(report.getAsJsonArray("ports")).isEmpty();
    assertThat(
            report.getAsJsonArray("checks").asList().stream()
                .map(JsonElement::getAsJsonObject)
                .filter(check -> check.get("status").getAsString().equals("FAIL")))
        .isNotEmpty()
        .allSatisfy(check -> assertThat(check.get("fix").getAsString()).isNotBlank());
  }

  @Test
  void memlockIsTurnedIntoConnections() {
    DoctorReport.Check check =
        Doctor.memlockCheck(
            Doctor.softLimit(
                "Max locked memory         8388608              16777216             bytes"));
    assertThat(check.detail()).contains("8192 KiB", "28 connections");
    assertThat(check.fix()).contains("ulimit -l");
    assertThat(Doctor.memlockCheck(65_536).status()).isEqualTo(DoctorReport.Status.FAIL);
    assertThat(Doctor.softLimit("Max locked memory         unlimited            unlimited"))
        .isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void theSelfTestPassesOnSharedMemory() throws InterruptedException {
    assertThat(new PerfSelfTest().failureAt(InetAddress.getLoopbackAddress())).isNull();
  }
}
