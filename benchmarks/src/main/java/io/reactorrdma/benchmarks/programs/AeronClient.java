package io.reactorrdma.benchmarks.programs;

import io.aeron.Aeron;
import io.aeron.CommonContext;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.Subscription;
import io.aeron.logbuffer.BufferClaim;
import io.aeron.logbuffer.FragmentHandler;
import io.aeron.logbuffer.Header;
import java.nio.ByteBuffer;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Plays ping-pong with an {@link AeronServer}, busy-spinning. Takes the driver's folder. */
public final class AeronClient implements Rounds.Load, FragmentHandler {
  private final UnsafeBuffer message = new UnsafeBuffer(ByteBuffer.allocateDirect(Pings.SIZE));
  private final BufferClaim claim = new BufferClaim();
  private final ExclusivePublication pings;
  private final Image echoes;
  private long number;

  private AeronClient(String folder) throws InterruptedException {
    Aeron aeron = Aeron.connect(new Aeron.Context().aeronDirectoryName(folder));
    pings = aeron.addExclusivePublication(CommonContext.IPC_CHANNEL, AeronServer.PINGS);
    Subscription subscription =
        aeron.addSubscription(CommonContext.IPC_CHANNEL, AeronServer.ECHOES);
    while (!subscription.isConnected() || !pings.isConnected()) {
      Thread.sleep(10);
    }
    echoes = subscription.imageAtIndex(0);
  }

  public static void main(String[] arguments) {
    Rounds.follow(() -> new AeronClient(arguments[0]));
  }

  @Override
  public Tally run(long endNs, String variant) {
    Tally tally = new Tally();
    while (roundTrip(tally) - endNs < 0) {}
    return tally;
  }

  /** Returns the time at which the echo came. */
  private long roundTrip(Tally tally) {
    long sentNs = System.nanoTime();
    number++;
    for (int i = 0; i < Pings.SIZE; i += Long.BYTES) {
      message.putLong(i, number);
    }
    AeronServer.send(pings, claim, message, 0, Pings.SIZE);
    while (echoes.poll(this, 1) == 0) {
      Thread.onSpinWait();
    }
    long nowNs = System.nanoTime();
    tally.record(nowNs - sentNs);
    return nowNs;
  }

  @Override
  public void onFragment(DirectBuffer echo, int offset, int length, Header header) {
    for (int i = 0; i < Pings.SIZE; i += Long.BYTES) {
      if (length != Pings.SIZE || echo.getLong(offset + i) != number) {
        Rounds.fail(new IllegalStateException("The echo of message " + number + " is wrong"));
      }
    }
  }
}
