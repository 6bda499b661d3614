package io.reactorrdma.channel.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.connection.internal.cards.Cards;
import io.reactorrdma.connection.internal.cards.Route;
import io.reactorrdma.internal.Text;
import io.reactorrdma.verbs.internal.Card;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A client's part in opening rails: it asks for an offer, and dials. Owned by the loop. */
final class RailDialer extends LaneOpener {
  /** A lane has one rail until it has carried this many messages, since a rail costs to open. */
  private static final int MESSAGES_FOR_ALL = 16;

  private final Pairing pairing = new Pairing();
  private final IdentityHashMap<Rail, Pairing.Candidate> pairs = new IdentityHashMap<>(1);
  private List<Card> usable = List.of();
  private @Nullable CompletableFuture<List<Pair>> survey;
  private boolean awaitsOffer;
  private boolean mayDial;
  private long token;
  private long offeredNs;
  private long nextRail;
  private long traffic;

  RailDialer(BulkLane lane) {
    super(lane);
  }

  /** As {@link BulkLane#survey}. */
  CompletableFuture<List<Pair>> survey() {
    if (survey == null) {
      survey = new CompletableFuture<>();
      awaitsOffer = true;
      want();
    }
    return survey;
  }

  @Override
  void onTraffic(int messages) {
    mayDial |= traffic < MESSAGES_FOR_ALL && traffic + messages >= MESSAGES_FOR_ALL;
    traffic += messages;
    // A provider that has no cards, as shm has none, has nothing more to find.
    if (!usable.isEmpty()) {
      want();
    }
  }

  @Override
  void onListEnded(LaneMessage message) {
    if (!message.has(LaneMessage.OFFER)) {
      want();
    } else if (canTalk()) {
      token = message.value();
      offeredNs = nowNs;
      awaitsOffer = false;
      mayDial = true;
      pairing.update(routes());
    }
  }

  /** The first queue pair's own pair leads, as it is known to work. */
  private List<Route> routes() {
    InetAddress local = requireNonNull(first.localAddress()).getAddress();
    Card same =
        usable.stream()
            .filter(card -> card.address().equals(local))
            .findFirst()
            .orElse(new Card(first.capabilities().device(), local, 128, -1));
    List<Card> own = new ArrayList<>(List.of(same));
    own.addAll(ownCards);
    List<Route> routes = new ArrayList<>(List.of(new Route(same, peerCards.get(0))));
    routes.addAll(Cards.routes(own, peerCards));
    return routes;
  }

  @Override
  boolean step(boolean wantedNow) {
    if (mayDial) {
      mayDial = false;
      dial();
    }
    if (wantedNow) {
      prepare(
          Cards.usable(first.provider(), lane.settings),
          cards -> {
            usable = cards;
            list(cards, LaneMessage.WANT, 0);
          });
    }
    return wantedNow;
  }

  private void dial() {
    // An old offer means that the lane has had no work since.
    boolean busy = nowNs - offeredNs <= 2 * EXCHANGE_NS || survey != null;
    boolean widely = traffic >= MESSAGES_FOR_ALL || survey != null;
    for (Pairing.Candidate pair;
        busy
            && lane.hasRoomForRail()
            && (pair = pairing.next(nowNs, widely, survey == null)) != null; ) {
      InetSocketAddress remote =
          new InetSocketAddress(pair.route.remote(), first.remoteAddress().getPort());
      Rail rail = lane.addRail(nextRail++, token, pair.route.local().address(), remote);
      pairs.put(rail, pair);
      rail.connection.resolve(new InetSocketAddress(pair.route.local().address(), 0));
    }
    if (!awaitsOffer && !pairing.isDialling()) {
      endSurvey();
    }
  }

  @Override
  void onOpen(Rail rail) {
    mayDial |= survey != null;
    if (requireNonNull(pairs.get(rail)).onOpen(nowNs)) {
      log.info("Large messages take {} again", rail);
    }
  }

  @Override
  void onEnded(Rail rail) {
    requireNonNull(pairs.remove(rail))
        .onEnded(rail.cause == null ? null : Text.reason(rail.cause), nowNs);
    traffic = pairs.isEmpty() && rail.cause == null ? 0 : traffic;
    mayDial = true;
  }

  @Override
  void stop() {
    endSurvey();
  }

  private void endSurvey() {
    CompletableFuture<List<Pair>> done = survey;
    survey = null;
    if (done != null) {
      List<Pair> outcomes = pairing.outcomes();
      first.later(() -> done.complete(outcomes));
    }
  }
}
