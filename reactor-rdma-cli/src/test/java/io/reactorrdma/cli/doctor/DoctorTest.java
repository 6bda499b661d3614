package io.reactorrdma.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import io.reactorrdma.cli.Invocation;
import io.reactorrdma.cli.common.Json;
import io.reactorrdma.doctor.Diagnosis;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.verbs.DeviceFeature;
import java.util.List;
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
  void itPrintsWhatAJavaProgramIsTold() {
    Diagnosis diagnosis = Doctor.examine(RdmaSettings.defaults()).block(Machine.PATIENCE);
    assertThat(Invocation.of("doctor").out()).isEqualToIgnoringNewLines(diagnosis.toText());
  }

  @Test
  void theJsonOfAHostWithADeviceHasTheReleasedFields() {
    Diagnosis.Gid gid = new Diagnosis.Gid(1, "::1", "RoCE v2", "eth0");
    Diagnosis diagnosis =
        new Diagnosis(
            true,
            List.of(new Diagnosis.Check("memlock", Diagnosis.Status.WARN, "low", "raise")),
            List.of(
                new Diagnosis.DeviceCapabilities(
                    "rxe0", "RoCE", 188, 32, 31, 2, List.of(DeviceFeature.ATOMICS))),
            List.of(
                new Diagnosis.DevicePort(
                    "rxe0", 1, "ACTIVE", "Ethernet", 1024, false, List.of(gid), List.of("a"))),
            new Diagnosis.Memlock(9L, 2L));
    assertThat(Json.of(diagnosis))
        .isEqualToIgnoringWhitespace(
            """
            {"usable": true,
             "checks": [{"name": "memlock", "status": "WARN", "detail": "low", "fix": "raise"}],
             "devices": [{"device": "rxe0", "transport": "RoCE", "inlineBytes": 188, "scatterGather": 32,
               "readScatterGather": 31, "completionVectors": 2, "features": ["ATOMICS"]}],
             "ports": [{"device": "rxe0", "port": 1, "state": "ACTIVE", "linkLayer": "Ethernet",
               "mtu": 1024, "onDemandPaging": false,
               "gids": [{"index": 1, "gid": "::1", "type": "RoCE v2", "netdev": "eth0"}],
               "addresses": ["a"]}],
             "memlock": {"bytes": 9, "connections": 2}}
            """);
  }
}
