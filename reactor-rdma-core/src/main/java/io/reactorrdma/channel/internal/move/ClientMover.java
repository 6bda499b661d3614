package io.reactorrdma.channel.internal.move;

import static java.util.Objects.requireNonNull;

import io.netty.util.concurrent.Future;
import io.reactorrdma.channel.internal.fallback.Fallback;
import io.reactorrdma.channel.internal.frames.Frames;
import io.reactorrdma.channel.internal.frames.Offer;
import io.reactorrdma.channel.internal.frames.Offer.Kind;
import io.reactorrdma.channel.internal.frames.Offer.Place;
import io.reactorrdma.connection.internal.cards.Cards;
import io.reactorrdma.connection.internal.cards.Route;
import io.reactorrdma.internal.LibraryThreads;
import io.reactorrdma.internal.Text;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.Card;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A client's part in moves: it asks for an offer, and dials its places in turn. */
final class ClientMover extends Mover {
  /** The most places that are dialled for one offer. */
  private static final int MOST_ATTEMPTS = 8;

  private static final int MOST_FAULTS = 2 * Offer.MOST_PLACES;

  /** {@code spreads} puts it ahead of the card that TCP has reached, which is the same for all. */
  private record Attempt(Place place, @Nullable InetSocketAddress source, boolean spreads) {}

  private final int shutdownsBefore = LibraryThreads.shutdowns();
  private final ArrayDeque<Attempt> attempts = new ArrayDeque<>(0);
  private final List<String> misses = new ArrayList<>(0);

  /**
   * How often each address has failed since the last move. One that takes the token and then fails
   * must not always come first.
   */
  private final Map<InetAddress, Integer> faults = new HashMap<>(0);

  private @Nullable InetAddress dialled;

  /** Whether the search that found the leg had another pair of cards left to try. */
  private boolean hasSpare;

  private Fallback lastMiss = Fallback.CLIENT_UNAVAILABLE;

  /** Whether a search for a leg is under way, and whether it waits for the server. */
  private boolean searching;

  private boolean asked;
  private @Nullable Offer offer;

  /** Whether a failed search has been logged since the last move. */
  private boolean warned;

  /** What {@link #moveNow} has promised. */
  private @Nullable CompletableFuture<RdmaProvider> outcome;

  ClientMover(MovingStream stream) {
    super(stream);
  }

  /** Searches at once, and completes with the new path or with why there is none. */
  CompletableFuture<RdmaProvider> moveNow() {
    RdmaProvider path = path();
    if (path != null) {
      return CompletableFuture.completedFuture(path);
    }
    CompletableFuture<RdmaProvider> promised = outcome == null ? promise() : outcome;
    if (stopped) {
      failPromise("The connection is closing");
    } else if (leg == null) {
      search();
    }
    return promised;
  }

  private CompletableFuture<RdmaProvider> promise() {
    CompletableFuture<RdmaProvider> promised = new CompletableFuture<>();
    outcome = promised;
    Duration limit = stream.patience.multipliedBy(MOST_ATTEMPTS + 1);
    Future<?> timer =
        stream.schedule(
            limit, () -> failPromise("The server has made no offer, or its bytes are unread"));
    promised.whenComplete((path, failure) -> timer.cancel(false));
    return promised;
  }

  private void failPromise(String why) {
    CompletableFuture<RdmaProvider> promised = outcome;
    outcome = null;
    if (promised != null) {
      promised.completeExceptionally(new RdmaException(why));
    }
  }

  @Override
  void onBusy() {
    // A leg would start again what the library's shutdown has stopped.
    if (LibraryThreads.shutdowns() == shutdownsBefore) {
      search();
    }
  }

  private void search() {
    if (!searching) {
      searching = true;
      asked = true;
      stream.outbound.send(Frames.want());
    }
  }

  private void onAnswer() throws ProtocolException {
    if (!asked) {
      throw new ProtocolException("an offer that was not asked for");
    }
    asked = false;
    stream.inbound.inbox.checkBetweenLegs();
  }

  @Override
  public void onDecline(String reason) throws IOException {
    onAnswer();
    miss(Fallback.CLIENT_REJECTED, "The server declines: " + reason);
    dialNext();
  }

  @Override
  public void onOffer(Offer received) throws IOException {
    onAnswer();
    offer = received;
    boolean hasCards = received.places().stream().anyMatch(place -> !isShared(place));
    VerbsProvider cards = stream.cardProvider();
    if (hasCards && cards != null && !stopped) {
      Cards.preferred(cards, stream.plan.settings())
          .thenAccept(own -> stream.later(() -> plan(received, own)));
    } else {
      plan(received, List.of());
    }
  }

  private static boolean isShared(Place place) {
    return place.kind() == Kind.SHARED_MEMORY;
  }

  private void plan(Offer received, List<Card> own) {
    List<Attempt> all = new ArrayList<>();
    List<Place> cards = received.places().stream().filter(place -> !isShared(place)).toList();
    List<InetAddress> addresses = cards.stream().map(card -> card.address().getAddress()).toList();
    boolean otherHost = cards.size() == received.places().size();
    for (Route route : Cards.routes(own, addresses)) {
      Place place = cards.get(addresses.indexOf(route.remote()));
      boolean spreads = otherHost && route.local().sharesSubnetWith(route.remote());
      all.add(new Attempt(place, new InetSocketAddress(route.local().address(), 0), spreads));
    }
    if (all.isEmpty() && !cards.isEmpty()) {
      miss(
          own.isEmpty() ? Fallback.CLIENT_UNAVAILABLE : Fallback.CLIENT_UNREACHABLE,
          (own.isEmpty() ? "This end has no usable RDMA card for " : "No card here has a route to ")
              + addresses.stream().map(InetAddress::getHostAddress).toList());
    }
    for (Place place : received.places()) {
      if (isShared(place) && stream.mayUseSharedMemory()) {
        all.add(new Attempt(place, null, false));
      } else if (isShared(place)) {
        miss(Fallback.CLIENT_UNAVAILABLE, "The setting provider rules shared memory out");
      }
    }
    all.stream()
        .sorted(
            Comparator.<Attempt>comparingInt(attempt -> faults.getOrDefault(addressOf(attempt), 0))
                .thenComparing(attempt -> !attempt.spreads())
                .thenComparing(attempt -> attempt.spreads() ? Kind.CARD : attempt.place().kind()))
        .limit(MOST_ATTEMPTS)
        .forEach(attempts::add);
    dialNext();
  }

  private static InetAddress addressOf(Attempt attempt) {
    return attempt.place().address().getAddress();
  }

  private void dialNext() {
    Attempt next = attempts.poll();
    if (stopped) {
      return;
    } else if (next == null) {
      giveUp();
      return;
    }
    Offer taken = requireNonNull(offer);
    dialled = addressOf(next);
    VerbsProvider provider =
        isShared(next.place())
            ? (VerbsProvider) RdmaProvider.shm()
            : requireNonNull(stream.cardProvider());
    newLeg(provider, next.place().address(), taken.token(), taken.proof())
        .connection()
        .resolve(next.source());
  }

  private void miss(Fallback kind, String why) {
    lastMiss = kind;
    misses.add(why);
  }

  private void giveUp() {
    String why = misses.stream().distinct().collect(Collectors.joining(". "));
    endSearch();
    pace.onMissed(stream.now());
    if (!warned) {
      warned = true;
      lastMiss.record("The connection to " + stream.peer(), why);
    }
    failPromise(why);
  }

  private void endSearch() {
    searching = false;
    offer = null;
    attempts.clear();
    misses.clear();
  }

  @Override
  void onFailed() {
    faults.merge(requireNonNull(dialled), 1, Integer::sum);
    pace.onFailed(stream.now(), hasSpare);
  }

  @Override
  void onMoved(RdmaProvider provider) {
    hasSpare = attempts.stream().anyMatch(attempt -> !isShared(attempt.place()));
    endSearch();
    warned = false;
    faults.clear();
    CompletableFuture<RdmaProvider> promised = outcome;
    outcome = null;
    if (promised != null) {
      promised.complete(provider);
    }
  }

  @Override
  void afterLeg(@Nullable IOException miss) {
    if (miss != null) {
      String why = Text.reason(miss);
      if (!why.contains(Landing.UNKNOWN_TOKEN) && faults.size() < MOST_FAULTS) {
        faults.merge(requireNonNull(dialled), 1, Integer::sum);
      }
      miss(Fallback.ofConnectFailure(miss), why);
      stream.later(this::dialNext);
    } else if (outcome != null && !stopped) {
      search();
    }
  }

  @Override
  void stop() {
    super.stop();
    failPromise("The connection is closing");
  }
}
