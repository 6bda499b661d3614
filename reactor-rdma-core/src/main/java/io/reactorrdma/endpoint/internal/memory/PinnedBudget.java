package io.reactorrdma.endpoint.internal.memory;

import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Counters;
import io.reactorrdma.verbs.internal.Pages;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;

/** Keeps a provider's registered memory within a budget. Used on that provider's control thread. */
public final class PinnedBudget {

  private final VerbsProvider provider;
  private final long setBytes;

  /** With {@code setBytes} 0, the budget is what the system lets the provider pin. */
  public PinnedBudget(VerbsProvider provider, long setBytes) {
    this.provider = provider;
    this.setBytes = setBytes;
  }

  /** Allocates, or throws an error short enough to be a rejection's reason. */
  public Region allocate(ProtectionDomain domain, RegionSpec spec) throws IOException {
    long budget = setBytes == 0 ? provider.pinLimit() : setBytes;
    long pinned = provider.tracker().pinnedBytes();
    if (cost(spec) > budget - pinned) {
      throw new RdmaException(
          "The pinned-memory budget is spent: %d of %d KiB used, %d more needed. Raise %s, or lower windowMemory"
              .formatted(
                  pinned / 1024,
                  budget / 1024,
                  cost(spec) / 1024,
                  setBytes == 0 ? "memlock (ulimit -l)" : "pinnedBudget"));
    }
    Region region = domain.allocate(spec);
    provider.tracker().addPinned(cost(spec));
    return region;
  }

  public Counters counters() {
    return provider.tracker().counters();
  }

  public void free(Region region, RegionSpec spec) {
    provider.tracker().addPinned(-cost(spec));
    region.close();
  }

  private static long cost(RegionSpec spec) {
    return Pages.HOST.pinned(spec);
  }
}
