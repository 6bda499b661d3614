package io.reactorrdma.compatibility;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.testing.Cards;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.testing.Shim;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The first release fails under the profiles of the families that it was not written for, which
 * shows that those profiles can find a fault.
 */
@Cards
@Tag("full")
class ReleaseOnCardsTest {
  private static final Release FIRST = new Release("f466364");

  @AfterEach
  void leaveTheProfile() {
    Shim.use("");
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "mlx5, ",
    "bnxt_re, polled a freed ring",
    "irdma-iwarp, refused opcode 3 of 0 bytes",
    "irdma-x722, refused opcode 3 of 0 bytes",
    "cxgb4, refused opcode 1 .*",
    "qedr-iwarp, refused opcode 1 .*",
    "siw, refused opcode 1 .*",
    "hns-hip08, refused opcode 1 of (\\d\\d|1\\d\\d) bytes"
  })
  void itFailsAsTheDriversSourceForetells(String profile, String fault) throws IOException {
    Shim.use(profile);
    try (Peer peer = new Peer(FIRST, FIRST.build(), DisniMixedWireTest.QUICK_START)) {
      int port = peer.listen("serve-commands", "DEFAULT", Machine.labAddress());

      String values = peer.start("values", "DEFAULT", Machine.labAddress(), port, "40", "400000");

      if (fault == null) {
        assertThat(peer.result(values)).isEqualTo("RDMA 40/40 400000/400000");
      } else {
        await()
            .atMost(PATIENCE)
            .until(() -> Shim.trace().stream().anyMatch(line -> line.matches(fault)));
        await().atMost(PATIENCE).until(() -> peer.hasFailed(values));
      }
    }
  }
}
