package io.reactorrdma.channel.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.netty.util.NetUtil;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.cards.Cards;
import io.reactorrdma.internal.Text;
import io.reactorrdma.verbs.internal.Card;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens a lane's rails when either end has work for them. Whatever fails here costs only copies or
 * bandwidth, and is tried again later. The exchange is repeated while the lane is busy, which is
 * how a card that returns is found. Owned by the loop.
 *
 * <pre>
 * client                            server
 *    &lt;-- WANT                               only if it is the server that has the work
 *    --&gt; CARD ... WANT                      a CARD for each card but the first queue pair's
 *    &lt;-- CARD ... OFFER(token)
 *    ==&gt; a connection for each rail, with the token
 * </pre>
 */
abstract class LaneOpener {
  static final Logger log = LoggerFactory.getLogger(LaneOpener.class);
  static final long EXCHANGE_NS = TimeUnit.SECONDS.toNanos(2);

  final BulkLane lane;
  final RcConnection first;

  /** The cards that this end has listed. */
  List<Card> ownCards = List.of();

  /** The addresses of the peer's cards, beginning with that of the first queue pair. */
  List<InetAddress> peerCards = List.of();

  /** The sum of the ticks so far. */
  long nowNs;

  private final ArrayDeque<LaneMessage> unsent = new ArrayDeque<>(0);
  private final List<InetAddress> listed = new ArrayList<>(0);
  private @Nullable Mailbox mailbox;
  private boolean wanted;
  private boolean preparing;
  private boolean complained;
  private boolean severalCards;
  private long dueNs;

  LaneOpener(BulkLane lane) {
    this.lane = lane;
    this.first = lane.first;
  }

  /** Takes a WANT or an OFFER. */
  abstract void onListEnded(LaneMessage message);

  /** Takes the step that is due, if any. {@code wantedNow} allows a new exchange. */
  abstract boolean step(boolean wantedNow);

  /** Notes that this many messages have been announced, by either end. */
  void onTraffic(int messages) {}

  void onOpen(Rail rail) {}

  void onEnded(Rail rail) {}

  /** The connection has ended. */
  abstract void stop();

  /** Returns whether either end has ever listed a further card. */
  final boolean hasSeveralCards() {
    return severalCards;
  }

  final void want() {
    wanted = true;
  }

  /** Returns how the message breaks the protocol, or null. */
  final @Nullable String onMessage(LaneMessage message) {
    if (message.has(LaneMessage.CARD)) {
      listed.add(message.card());
      return listed.size() < Cards.MOST ? null : "it listed more than " + Cards.MOST + " cards";
    }
    if (lane.server || message.has(LaneMessage.OFFER)) {
      listed.removeIf(
          card ->
              card.isLoopbackAddress() || card.isAnyLocalAddress() || card.isMulticastAddress());
      severalCards |= !listed.isEmpty();
      listed.add(0, first.remoteAddress().getAddress());
      peerCards = List.copyOf(listed);
      listed.clear();
    }
    onListEnded(message);
    return null;
  }

  /** Takes the next steps, and sends what it can. */
  final void advance() {
    if (!preparing && unsent.isEmpty() && step(wanted && nowNs >= dueNs)) {
      wanted = false;
      dueNs = nowNs + EXCHANGE_NS;
    }
    while (!unsent.isEmpty() && lane.path.canSend(false)) {
      send(unsent.remove());
    }
  }

  /** Sends a control message. The path must have said that it can. */
  final void send(LaneMessage message) {
    requireNonNull(mailbox).send(message);
  }

  final boolean canTalk() {
    return mailbox != null;
  }

  /** Has the control thread do a slow step and make the mailbox, and then goes on with the step. */
  final <T> void prepare(CompletableFuture<T> slow, Consumer<T> next) {
    preparing = true;
    CompletableFuture<Mailbox> made =
        mailbox != null
            ? CompletableFuture.completedFuture(mailbox)
            : first
                .registrar()
                .allocate(Mailbox.specFor(lane.settings.queueDepth()))
                .thenApply(lease -> new Mailbox(lease.region(), lane.path));
    made.thenAcceptBoth(slow, (box, result) -> first.later(() -> prepared(box, result, next)))
        .exceptionally(
            failure -> {
              first.later(
                  () -> {
                    preparing = false;
                    complain(Objects.requireNonNullElse(failure.getCause(), failure));
                  });
              return null;
            });
  }

  private <T> void prepared(Mailbox made, T result, Consumer<T> next) {
    preparing = false;
    if (!first.isEnding()) {
      mailbox = made;
      next.accept(result);
      lane.resume();
    }
  }

  /** Queues the list of further cards, and the message that ends it. */
  final void list(List<Card> usable, int flag, long value) {
    String device = first.capabilities().device();
    int family = first.remoteAddress().getAddress().getAddress().length;
    ownCards =
        usable.stream()
            .filter(card -> !card.device().equals(device))
            .filter(card -> card.address().getAddress().length == family)
            .limit(Cards.MOST - 1)
            .toList();
    severalCards |= !ownCards.isEmpty();
    ownCards.forEach(card -> unsent.add(LaneMessage.ofCard(card.address())));
    queue(flag, value);
  }

  final void queue(int flag, long value) {
    unsent.add(new LaneMessage(flag, 0, 0, 0, 0, value));
  }

  /** Logs, once, why large messages are being copied. */
  void complain(Throwable cause) {
    if (!complained && !first.isEnding()) {
      complained = true;
      log.info(
          "Large messages to and from {} are copied for now, since their queue pair did not open: {}",
          NetUtil.toSocketAddressString(first.remoteAddress()),
          Text.reason(cause));
    }
  }

  /** Returns whether a step may have become due. */
  final boolean onTick(long tickNs) {
    nowNs += tickNs;
    return wanted;
  }
}
