package io.reactorrdma.channel.internal.bulk;

import io.reactorrdma.connection.internal.cards.Route;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides which pairs of cards a client dials: enough that every card at either end has a rail.
 * Further pairs would add queue pairs and no bandwidth. It does no I/O and reads no clock.
 */
final class Pairing {
  private static final long FIRST_PAUSE_NS = TimeUnit.SECONDS.toNanos(1);
  private static final int MOST_DOUBLINGS = 4;

  /** A rail that ends sooner than this counts as one more failure in a row. */
  private static final long STEADY_NS = TimeUnit.SECONDS.toNanos(10);

  /** A pair of cards, and how it has fared. */
  static final class Candidate {
    final Route route;
    private boolean inUse;
    private boolean open;

    /** Whether it was dialled though one of its cards had a rail already. */
    private boolean shares;

    private int failures;
    private @Nullable String failure;
    private long openedNs;
    private long dueNs;

    private Candidate(Route route) {
      this.route = route;
    }

    private boolean hasLocalOf(Route other) {
      return route.local().address().equals(other.local().address());
    }

    private boolean hasRemoteOf(Route other) {
      return route.remote().equals(other.remote());
    }

    /** Returns whether the pair had failed before. */
    boolean onOpen(long nowNs) {
      boolean back = failure != null;
      open = true;
      openedNs = nowNs;
      failure = null;
      return back;
    }

    /** {@code cause} is null after an orderly end. */
    void onEnded(@Nullable String cause, long nowNs) {
      failures = open && nowNs - openedNs >= STEADY_NS ? 0 : failures;
      dueNs = nowNs + (FIRST_PAUSE_NS << Math.min(failures++, MOST_DOUBLINGS));
      failure = cause;
      inUse = false;
      open = false;
    }
  }

  private List<Candidate> candidates = List.of();

  /** Takes the pairs that there are now, the likeliest first. The first is known to work. */
  void update(List<Route> routes) {
    List<Candidate> fresh = new ArrayList<>();
    for (Route route : routes) {
      if (find(fresh, route) == null) {
        Candidate known = find(candidates, route);
        fresh.add(known != null ? known : new Candidate(route));
      }
    }
    candidates.stream().filter(each -> each.inUse && !fresh.contains(each)).forEach(fresh::add);
    candidates = fresh;
  }

  private static @Nullable Candidate find(List<Candidate> among, Route route) {
    for (Candidate each : among) {
      if (each.hasLocalOf(route) && each.hasRemoteOf(route)) {
        return each;
      }
    }
    return null;
  }

  /**
   * Returns the next pair to dial, which then counts as in use; or null.
   *
   * @param widely whether to go beyond the first pair while that has not failed
   * @param retries whether to try a pair again that has failed
   */
  @Nullable Candidate next(long nowNs, boolean widely, boolean retries) {
    boolean all = widely || (!candidates.isEmpty() && candidates.get(0).failure != null);
    List<Candidate> due =
        candidates.stream()
            .limit(all ? candidates.size() : 1)
            .filter(each -> !each.inUse && each.dueNs <= nowNs && (retries || each.failure == null))
            .sorted(Comparator.comparingInt(each -> each.failures))
            .toList();
    // A doubtful dial that takes long to fail must not keep a card from its proper partner.
    Candidate next =
        !due.isEmpty() && due.contains(candidates.get(0))
            ? candidates.get(0)
            : withFreeCards(due, 2, each -> each.open || (each.inUse && !each.shares));
    boolean shares = next == null;
    next = shares ? withFreeCards(due, 1, each -> each.inUse) : next;
    if (next != null) {
      next.inUse = true;
      next.shares = shares;
    }
    return next;
  }

  private @Nullable Candidate withFreeCards(
      List<Candidate> due, int least, Predicate<Candidate> takesItsCards) {
    List<Candidate> taken = candidates.stream().filter(takesItsCards).toList();
    for (Candidate each : due) {
      int local = taken.stream().anyMatch(other -> other.hasLocalOf(each.route)) ? 0 : 1;
      int remote = taken.stream().anyMatch(other -> other.hasRemoteOf(each.route)) ? 0 : 1;
      if (local + remote >= least) {
        return each;
      }
    }
    return null;
  }

  boolean isDialling() {
    return candidates.stream().anyMatch(each -> each.inUse && !each.open);
  }

  /** Returns the pairs that are open, and those that have failed. */
  List<Pair> outcomes() {
    return candidates.stream()
        .filter(each -> each.open || each.failure != null)
        .map(
            each ->
                new Pair(
                    each.route.local().device(),
                    each.route.local().address(),
                    each.route.remote(),
                    each.failure))
        .toList();
  }
}
