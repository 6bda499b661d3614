package io.reactorrdma.endpoint.internal;

import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Counters;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;

/** Keeps a provider's registered memory within a budget. Used on that provider's control thread. */
final class PinnedBudget {
  private static final int PAGE = 4096;
  private static final int HUGE_PAGE = 2 << 20;

  private final VerbsProvider provider;
  private final long setBytes;

  /** With {@code setBytes} 0, the budget is what the system lets the provider pin. */
  PinnedBudget(VerbsProvider provider, long setBytes) {
    this.provider = provider;
    this.setBytes = setBytes;
  }

  /** Allocates, or throws an error short enough to be a rejection's reason. */
  Region allocate(ProtectionDomain domain, RegionSpec spec) throws IOException {
    long budget = setBytes == 0 ? provider.pinLimit() : setBytes;
    long pinned = provider.census().pinnedBytes();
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
    provider.census().addPinned(cost(spec));
    return region;
  }

  Counters counters() {
    return provider.census().counters();
  }

  void free(Region region, RegionSpec spec) {
    provider.census().addPinned(-cost(spec));
    region.close();
  }

  private static long cost(RegionSpec spec) {
    long unit = spec.backing() == RegionSpec.Backing.HUGE_PAGES ? HUGE_PAGE : PAGE;
    return spec.backing() == RegionSpec.Backing.ON_DEMAND
        ? 0
        : (spec.length() + unit - 1) / unit * unit;
  }
}
