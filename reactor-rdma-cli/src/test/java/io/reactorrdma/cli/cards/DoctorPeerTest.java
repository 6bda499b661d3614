package io.reactorrdma.cli.cards;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.cli.Invocation;
import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.cli.perf.PeerCheck;
import io.reactorrdma.doctor.Diagnosis;
import io.reactorrdma.testing.Cards;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.testing.Shim;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code doctor --peer} names the usual cause of each way in which a fabric fails. */
@Cards
class DoctorPeerTest extends CardFixture {
  private static Invocation doctor(String host, int port) {
    return Invocation.of("doctor --peer " + host + " --peer-port " + port);
  }

  @Tag("full")
  @Test
  void aServerOnIwarpPassesAndAPortWithNoneDoesNot() {
    use("cxgb4");
    ProcessBuilder perf =
        ServerProcess.launcher(List.of(), "perf", "server", "--bind", Machine.labAddress());
    try (ServerProcess server = ServerProcess.serve(perf)) {
      assertThat(doctor(Machine.labAddress(), server.port()).exitedWith(0).out())
          .contains("echoed small and large messages intact");
      assertThat(doctor(Machine.labAddress(), 1).exitedWith(1).out())
          .contains("run 'reactor-rdma perf server --bind " + Machine.labAddress() + " --port 1'");

      String client = "perf client -h " + Machine.labAddress() + " -p " + server.port();
      Invocation.of(client + " --op read --count 20 --verify").exitedWith(0);
      assertThat(Invocation.of(client).exitedWith(1).err()).contains("use --op stream");
    }
  }

  @Test
  @Tag("full") // It waits for timeouts.
  void lostLargePacketsPointAtTheMtuAndSilenceAtTheFirewall() throws Exception {
    use("mlx5");
    ProcessBuilder perf =
        ServerProcess.launcher(List.of(), "perf", "server", "--bind", Machine.labAddress());
    try (ServerProcess server = ServerProcess.serve(perf)) {
      Shim.flag("small-mtu", true);
      Diagnosis.Check check = PeerCheck.of(Machine.labAddress(), server.port());
      assertThat(check.detail()).contains("echoed small messages, but large ones failed");
      assertThat(check.fix()).contains("the same MTU");
    }

    // The guest's interface leads nowhere, and drops whatever is sent to this address.
    assertThat(PeerCheck.of("192.0.2.9", 18515).fix()).contains("UDP port 4791", "RoCE version");
  }
}
