package io.reactorrdma.benchmarks.programs;

import io.aeron.Aeron;
import io.aeron.CommonContext;
import io.aeron.ExclusivePublication;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.BufferClaim;
import io.aeron.logbuffer.FragmentHandler;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.SleepingMillisIdleStrategy;

/** Runs a media driver, and echoes on Aeron IPC. Prints the driver's folder. */
public final class AeronServer {
  /** What Aeron needs, and what its own samples set for low latency. */
  public static final List<String> JVM_OPTIONS =
      List.of(
          "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
          "--add-opens=java.base/java.util.zip=ALL-UNNAMED",
          "-Dagrona.disable.bounds.checks=true",
          "-Daeron.pre.touch.mapped.memory=true");

  static final int PINGS = 1;
  static final int ECHOES = 2;

  /** It spins all through a round, but must not take a core from the other side's rounds. */
  private static final int SPINS_BEFORE_REST = 1_000_000;

  private AeronServer() {}

  public static void main(String[] arguments) {
    MediaDriver driver =
        MediaDriver.launchEmbedded(
            new MediaDriver.Context()
                // IPC leaves the driver only housekeeping, so the cores go to the two spinners.
                .threadingMode(ThreadingMode.SHARED)
                .sharedIdleStrategy(new SleepingMillisIdleStrategy(1))
                .ipcTermBufferLength(4 << 20)
                .termBufferSparseFile(false)
                .dirDeleteOnShutdown(true));
    Runtime.getRuntime().addShutdownHook(new Thread(driver.context()::deleteDirectory));
    Aeron aeron =
        Aeron.connect(new Aeron.Context().aeronDirectoryName(driver.aeronDirectoryName()));
    Subscription pings = aeron.addSubscription(CommonContext.IPC_CHANNEL, PINGS);
    ExclusivePublication echoes = aeron.addExclusivePublication(CommonContext.IPC_CHANNEL, ECHOES);
    BufferClaim claim = new BufferClaim();
    FragmentHandler echo =
        (buffer, offset, length, header) -> send(echoes, claim, buffer, offset, length);
    System.out.println("Ready " + driver.aeronDirectoryName());
    for (long spins = 0; ; ) {
      if (pings.poll(echo, 1) > 0) {
        spins = 0;
      } else if (++spins < SPINS_BEFORE_REST) {
        Thread.onSpinWait();
      } else {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
      }
    }
  }

  static void send(
      ExclusivePublication to, BufferClaim claim, DirectBuffer bytes, int offset, int length) {
    while (to.tryClaim(length, claim) < 0) {
      Thread.onSpinWait();
    }
    claim.putBytes(bytes, offset, length).commit();
  }
}
