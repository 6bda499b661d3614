package io.reactorrdma.connection.internal.budget;

import io.reactorrdma.internal.counters.Counters;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;

/**
 * Keeps what a provider pins, its regions and a card's queues, within a budget. Used on that
 * provider's control thread.
 */
public final class PinnedBudget {
  /** Under this, a card's queues would cost more connections than their size is worth. */
  private static final long SCARCE_BYTES = 64 << 20;

  /** Makes something that pins memory. */
  public interface Maker<T> {
    T make() throws IOException;
  }

  private final VerbsProvider provider;
  private final long setBytes;
  private final int percent;
  private final long leastDividedBytes;

  /** With {@code setBytes} 0, the budget is what the system lets the provider pin. */
  public PinnedBudget(VerbsProvider provider, long setBytes) {
    this(provider, setBytes, 100, 0);
  }

  /** Charges only up to {@code percent} of a budget that has {@code leastDividedBytes} or more. */
  public PinnedBudget(VerbsProvider provider, long setBytes, int percent, long leastDividedBytes) {
    this.provider = provider;
    this.setBytes = setBytes;
    this.percent = percent;
    this.leastDividedBytes = leastDividedBytes;
  }

  /** Returns whether queues on this device should be as small as they can be. */
  public static boolean isScarce(Capabilities device, long limitBytes) {
    return device.pinsQueues() && limitBytes < SCARCE_BYTES;
  }

  /** Returns the budget in bytes, or the largest long if there is none. */
  public long limit() {
    return setBytes == 0 ? provider.pinLimit() : setBytes;
  }

  private long ceiling() {
    return percent == 100 || limit() < leastDividedBytes ? limit() : limit() / 100 * percent;
  }

  /** The system's limit is shared with the rest of the process. A budget that was set is not. */
  private long used() {
    long own = provider.tracker().pinnedBytes();
    return setBytes == 0 && limit() != Long.MAX_VALUE
        ? Math.max(own, provider.pinnedByProcess())
        : own;
  }

  public boolean hasRoom(long bytes) {
    return bytes == 0 || bytes <= ceiling() - used();
  }

  /** Counts the bytes as pinned, or throws an error short enough to be a rejection's reason. */
  public void charge(long bytes) throws RdmaException {
    if (!hasRoom(bytes)) {
      String message =
          "%s: %d of %s%d KiB used, %d more needed. Raise %s, or lower windowMemory"
              .formatted(
                  BudgetSpentException.PREFIX,
                  used() / 1024,
                  ceiling() < limit() ? percent + "% of " : "",
                  limit() / 1024,
                  bytes / 1024,
                  setBytes == 0 ? "memlock (ulimit -l)" : "pinnedBudget");
      throw bytes <= ceiling() ? new BudgetSpentException(message) : new RdmaException(message);
    }
    provider.tracker().addPinned(bytes);
  }

  /** Charges the bytes and then makes the thing. If that fails, nothing stays charged. */
  public <T> T charge(long bytes, Maker<T> maker) throws IOException {
    charge(bytes);
    try {
      return maker.make();
    } catch (Throwable e) {
      refund(bytes);
      throw e;
    }
  }

  public void refund(long bytes) {
    provider.tracker().addPinned(-bytes);
  }

  public Counters counters() {
    return provider.tracker().counters();
  }
}
