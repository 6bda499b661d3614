package io.reactorrdma.cli.perf;

import io.reactorrdma.doctor.internal.Causes;
import io.reactorrdma.doctor.internal.Doctor;
import io.reactorrdma.verbs.RegionSpec;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The doctor's self-test: a few checked operations of {@code perf}, from an address to itself. */
public final class PerfSelfTest implements Doctor.SelfTest {
  @Override
  public @Nullable String failureAt(InetAddress address) throws InterruptedException {
    try (PerfServer server =
        new PerfServer(new InetSocketAddress(address, 0), 1 << 20, line -> {})) {
      InetSocketAddress target =
          new InetSocketAddress(address, server.listener().localAddress().getPort());
      for (PerfOp op : List.of(PerfOp.SEND, PerfOp.WRITE)) {
        PerfPlan plan =
            new PerfPlan(op, RegionSpec.Backing.PINNED, true, 256, 1, 1, 0, 4, PerfPattern.RANDOM);
        try (PerfClient client = new PerfClient(plan, target, null, Duration.ZERO)) {
          String failure = client.run(1, line -> {}).failure();
          if (failure != null) {
            return failure;
          }
        }
      }
      return null;
    } catch (RuntimeException e) {
      return Causes.describe(e);
    }
  }
}
