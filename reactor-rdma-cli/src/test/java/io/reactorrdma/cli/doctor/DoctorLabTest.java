package io.reactorrdma.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.cli.Invocation;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import org.junit.jupiter.api.Test;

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
}
