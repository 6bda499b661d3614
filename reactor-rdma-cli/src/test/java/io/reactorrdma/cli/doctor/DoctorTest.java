package io.reactorrdma.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.cli.Invocation;
import io.reactorrdma.cli.common.Json;
import io.reactorrdma.doctor.Diagnosis;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.verbs.DeviceFeature;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.netty.DisposableServer;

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

  @ParameterizedTest
  @CsvSource({
    "AUTO, 0, OK +path .* takes shared memory",
    "RDMA, 0, OK +path .* takes shared memory",
    "TCP, 1, WARN +path .* stays on TCP: .+\\R +Fix: Run the server in mode AUTO"
  })
  void itNamesThePathToAPeer(TransportMode mode, int status, String finding) {
    RespHandler handler = RespHandler.builder().build();
    DisposableServer server = RdmaServer.create().mode(mode).handle(handler).bindNow();
    try {
      assertThat(Invocation.of("doctor --peer 127.0.0.1:" + server.port()).exitedWith(status).out())
          .containsPattern(finding);
    } finally {
      server.disposeNow(Machine.PATIENCE);
    }
  }

  @Test
  void aPeerThatIsDownOrMisspeltIsNamed() {
    assertThat(Invocation.of("doctor --peer 127.0.0.1:" + Machine.freePort()).exitedWith(1).out())
        .containsPattern("FAIL +path +No connection reaches 127.0.0.1:.*refused");
    for (String port : List.of("", "0", "65536", "http")) {
      assertThat(Invocation.of("doctor --peer [::1]:" + port).exitedWith(2).err())
          .contains("from 1 to 65535");
    }
    assertThat(Invocation.of("doctor --peer 127.0.0.1:1 --peer-port 2").exitedWith(2).err())
        .contains("Give either");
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
