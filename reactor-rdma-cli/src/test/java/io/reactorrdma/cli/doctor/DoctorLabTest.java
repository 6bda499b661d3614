package io.reactorrdma.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.cli.Invocation;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import org.junit.jupiter.api.Test;
import reactor.netty.DisposableServer;

@Lab
class DoctorLabTest {
  @Test
  void doctorFindsTheDeviceUsable() {
    assertThat(Invocation.of("doctor").exitedWith(0).out())
        .contains(
            "libibverbs.so",
            "rxe0 port 1: ACTIVE",
            "rxe0: RoCE, 188 bytes inline",
            "and streamed the right bytes",
            "RoCE v2",
            "Address " + Machine.labAddress(),
            "Real RDMA is usable")
        .doesNotContain("FAIL");
  }

  @Test
  void itNamesThePathToAPeerAndTheCardsThatReachIt() {
    String host = Machine.labAddress();
    DisposableServer server =
        RdmaServer.create()
            .host(host)
            .mode(TransportMode.AUTO)
            .handle(RespHandler.builder().build())
            .bindNow(Machine.PATIENCE);
    try {
      assertThat(Invocation.of("doctor --peer " + host + ":" + server.port()).exitedWith(0).out())
          .containsPattern("OK +path .* takes RDMA")
          .containsPattern("OK +cards +rxe0 .* to " + host + " works");
    } finally {
      server.disposeNow(Machine.PATIENCE);
    }
  }
}
