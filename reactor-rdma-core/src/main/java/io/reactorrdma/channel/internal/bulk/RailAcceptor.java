package io.reactorrdma.channel.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.connection.internal.PendingRequest;
import io.reactorrdma.connection.internal.cards.Cards;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.internal.Card;
import java.net.InetAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A server's part in opening rails: it makes offers, and takes requests. Owned by the loop. */
final class RailAcceptor extends LaneOpener {
  private boolean owesOffer;
  private long token;

  RailAcceptor(BulkLane lane) {
    super(lane);
  }

  @Override
  void onListEnded(LaneMessage message) {
    owesOffer |= message.has(LaneMessage.WANT);
  }

  @Override
  boolean step(boolean wantedNow) {
    boolean offers = owesOffer;
    owesOffer = false;
    if (offers && token == 0) {
      prepare(
          first.provider().submit(LaneTokens::draw),
          drawn -> {
            token = drawn;
            owesOffer = true;
          });
    } else if (offers) {
      // A listener that is bound to one address has been kept from the other cards on purpose.
      prepare(
          first.listensOnEveryCard()
              ? Cards.usable(first.provider(), lane.settings)
              : CompletableFuture.completedFuture(List.<Card>of()),
          this::offer);
    } else if (wantedNow) {
      prepare(CompletableFuture.completedFuture(LaneMessage.WANT), flag -> queue(flag, 0));
    }
    return offers || wantedNow;
  }

  private void offer(List<Card> cards) {
    LaneTokens.issue(
        token,
        peerCards,
        request -> {
          if (!Loops.offer(first.loop(), () -> first.guard(() -> requested(request)))) {
            request.reject("the server is closing");
          }
        });
    list(cards, LaneMessage.OFFER, token);
  }

  private void requested(PendingRequest request) {
    long id = requireNonNull(LaneHello.decode(request.request().privateData())).rail();
    InetAddress local = request.localAddress().getAddress();
    InetAddress remote = request.remoteAddress().getAddress();
    if (first.isEnding()
        || first.loop().isShutdown()
        || request.provider() != first.provider()
        || !lane.hasRoomForRail()
        || lane.rails.stream().anyMatch(rail -> rail.id == id || rail.joins(local, remote))) {
      request.reject("the connection has no use for this rail");
    } else if (request.claim()) {
      lane.addRail(id, token, local, request.remoteAddress()).connection.adopt(request);
    }
  }

  @Override
  void stop() {
    LaneTokens.withdraw(token);
  }
}
