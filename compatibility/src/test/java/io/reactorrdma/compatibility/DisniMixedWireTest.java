package io.reactorrdma.compatibility;

import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import java.util.List;

/** The contract on the kernel's RDMA, where each end loads its own build's native library. */
@Lab
class DisniMixedWireTest extends MixedWireContract {
  /** Verifying is slow in the guest, and the same classes are verified when they run on shm. */
  static final List<String> QUICK_START =
      List.of("-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote");

  @Override
  String host() {
    return Machine.labAddress();
  }

  @Override
  String transport() {
    return "RDMA";
  }

  @Override
  String provider() {
    return "disni";
  }

  @Override
  List<String> jvmOptions() {
    return QUICK_START;
  }

  @Override
  int roundTrips() {
    return 50;
  }
}
