package io.reactorrdma.cli.cards;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.cli.Invocation;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.doctor.Diagnosis;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.testing.Cards;
import io.reactorrdma.testing.Shim;
import io.reactorrdma.verbs.DeviceFeature;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A short stream and RESP test under the profile of each family of card. */
@Cards
class EveryProfileTest extends CardFixture {
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          mlx5        | RoCE  | 188 | 30 |
          bnxt_re     | RoCE  |  96 |  6 | ATOMICS WINDOWS ON_DEMAND_PAGING
          irdma-roce  | RoCE  | 101 | 13 | ATOMICS SHARED_RECEIVE_QUEUE ON_DEMAND_PAGING
          irdma-gen3  | RoCE  | 188 | 14 | ATOMICS ON_DEMAND_PAGING
          irdma-iwarp | iWARP | 101 | 13 | SEND_WITH_IMMEDIATE ATOMICS SHARED_RECEIVE_QUEUE ON_DEMAND_PAGING RNR_RETRY READ_WITH_LOCAL_RIGHTS
          irdma-x722  | iWARP |  48 |  3 | SEND_WITH_IMMEDIATE ATOMICS SHARED_RECEIVE_QUEUE ON_DEMAND_PAGING RNR_RETRY READ_WITH_LOCAL_RIGHTS
          cxgb4       | iWARP | 188 |  4 | WRITE_WITH_IMMEDIATE SEND_WITH_IMMEDIATE ATOMICS WINDOWS SHARED_RECEIVE_QUEUE ON_DEMAND_PAGING RNR_RETRY READ_WITH_LOCAL_RIGHTS
          hns-hip08   | RoCE  |  32 | 32 | WINDOWS ON_DEMAND_PAGING
          erdma       | iWARP |  96 |  1 | ATOMICS WINDOWS SHARED_RECEIVE_QUEUE ON_DEMAND_PAGING RNR_RETRY
          qedr-roce   | RoCE  | 188 |  4 | ATOMICS WINDOWS ON_DEMAND_PAGING
          qedr-iwarp  | iWARP | 188 |  4 | WRITE_WITH_IMMEDIATE SEND_WITH_IMMEDIATE ATOMICS WINDOWS ON_DEMAND_PAGING RNR_RETRY READ_WITH_LOCAL_RIGHTS
          mana        | RoCE  | 188 | 15 | SEND_WITH_INVALIDATE ATOMICS WINDOWS SHARED_RECEIVE_QUEUE ON_DEMAND_PAGING
          ionic       | RoCE  |  32 |  8 | SHARED_RECEIVE_QUEUE ON_DEMAND_PAGING
          siw         | iWARP |  80 |  6 | WRITE_WITH_IMMEDIATE SEND_WITH_IMMEDIATE ATOMICS WINDOWS ON_DEMAND_PAGING RNR_RETRY
          """)
  void theDoctorReadsTheDeviceAndStreamsAndCommandsWork(
      String profile, String transport, int inlineBytes, int scatterGather, String lacking)
      throws IOException {
    use(profile);

    Diagnosis diagnosis = Doctor.examine(PATIENT).block(PATIENCE);

    assertThat(diagnosis.usable()).as(diagnosis.toText()).isTrue();
    Diagnosis.DeviceCapabilities device = diagnosis.devices().get(0);
    assertThat(List.of(device.transport(), device.inlineBytes(), device.scatterGather()))
        .containsExactly(transport, inlineBytes, scatterGather);
    assertThat(
            Stream.of(DeviceFeature.values())
                .filter(feature -> !device.features().contains(feature))
                .map(DeviceFeature::name)
                .collect(Collectors.joining(" ")))
        .isEqualTo(lacking == null ? "" : lacking);
    assertThat(diagnosis.toText().contains("Valkey's protocol cannot run"))
        .isEqualTo(!device.features().contains(DeviceFeature.WRITE_WITH_IMMEDIATE));

    for (RdmaSettings settings : List.of(PATIENT, PATIENT.withSharedPool(1 << 20))) {
      RespClient client = respClient(cache(settings).bindNow(PATIENCE).port(), settings);
      assertThatItStores(client, 40);
      assertThatItStores(client, 300_000);
    }
    assertThat(Shim.trace()).noneMatch(line -> line.matches("resize|refused .*"));
  }

  @Test
  void efaIsRefusedByName() {
    use("efa");

    assertThatThrownBy(() -> client(7000, PATIENT).connectNow(PATIENCE))
        .hasMessageContainingAll("efa_0", "Amazon's EFA", "reliable connected");
    assertThat(Invocation.of("doctor").exitedWith(1).out()).contains("efa_0", "Amazon's EFA");
  }
}
