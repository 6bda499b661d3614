package io.reactorrdma.channel.internal.move;

import io.reactorrdma.verbs.RdmaProvider;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A leg's share of the pinned budget, which it gives up to a much busier stream. Thread-safe. */
final class Seat {
  /** So that two streams of about the same pace do not take turns. */
  private static final int BUSIER_BY = 2;

  private static final Set<Seat> TAKEN = ConcurrentHashMap.newKeySet();

  private final RdmaProvider provider;
  private final Runnable leave;
  private volatile double rate;

  /** Takes a seat. {@code leave} is called at most once, on any thread. */
  static Seat take(RdmaProvider provider, double rate, Runnable leave) {
    Seat seat = new Seat(provider, rate, leave);
    TAKEN.add(seat);
    return seat;
  }

  private Seat(RdmaProvider provider, double rate, Runnable leave) {
    this.provider = provider;
    this.rate = rate;
    this.leave = leave;
  }

  /** Has the quietest leg leave, if a stream of this rate deserves its memory more. */
  static void makeRoom(RdmaProvider provider, double rate) {
    @Nullable Seat quietest = null;
    double least = rate / BUSIER_BY;
    for (Seat seat : TAKEN) {
      double its = seat.rate;
      if (seat.provider.equals(provider) && its < least) {
        quietest = seat;
        least = its;
      }
    }
    if (quietest != null && TAKEN.remove(quietest)) {
      quietest.leave.run();
    }
  }

  void setRate(double rate) {
    this.rate = rate;
  }

  void vacate() {
    TAKEN.remove(this);
  }
}
