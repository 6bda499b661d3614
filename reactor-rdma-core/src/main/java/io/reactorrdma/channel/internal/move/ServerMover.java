package io.reactorrdma.channel.internal.move;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.netty.buffer.ByteBuf;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.Future;
import io.reactorrdma.channel.internal.Ticket;
import io.reactorrdma.channel.internal.frames.Frames;
import io.reactorrdma.channel.internal.frames.Greeting;
import io.reactorrdma.channel.internal.frames.Offer;
import io.reactorrdma.channel.internal.frames.Offer.Kind;
import io.reactorrdma.channel.internal.frames.Offer.Place;
import io.reactorrdma.connection.internal.PendingRequest;
import io.reactorrdma.connection.internal.cards.Cards;
import io.reactorrdma.internal.LibraryThreads;
import io.reactorrdma.internal.Text;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.Card;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A server's part in moves: it makes offers, and takes the leg that shows an offer's token. */
final class ServerMover extends Mover {
  private static final Duration TOKEN_LASTS = Duration.ofSeconds(30);
  private static final InetAddress ANY_IPV4 =
      NetUtil.createInetAddressFromIpAddressString("0.0.0.0");
  private static final InetAddress ANY_IPV6 = NetUtil.createInetAddressFromIpAddressString("::");

  /** What is found out on a control thread. */
  private record Secrets(Ticket token, Ticket proof, boolean clientIsHere) {}

  private final int shutdownsBefore = LibraryThreads.shutdowns();
  private final Greeting greeting;
  private List<Landing> landings = List.of();

  /** From a client's request until the socket has taken the answer. */
  private boolean answering;

  /** Whether the answer waits for the last leg to drain. */
  private boolean postponed;

  private @Nullable Offer open;
  private @Nullable Future<?> expiry;

  ServerMover(MovingStream stream, Greeting greeting) {
    super(stream);
    this.greeting = greeting;
  }

  /** Only a client asks for a move. */
  @Override
  void onBusy() {}

  @Override
  public void onWant() throws IOException {
    if (answering) {
      throw new ProtocolException("a second request for an offer, before the first was answered");
    }
    answering = true;
    withdraw();
    postponed = leg != null;
    if (postponed) {
      endLeg();
    } else {
      prepare();
    }
  }

  @Override
  void afterLeg(@Nullable IOException miss) {
    if (postponed) {
      postponed = false;
      stream.later(this::prepare);
    }
  }

  private boolean isProxied() {
    return !greeting.source().equals(stream.socket.remoteAddress());
  }

  private void prepare() {
    try {
      stream.inbound.inbox.checkBetweenLegs();
    } catch (ProtocolException e) {
      stream.fail(e);
    }
    if (stopped || LibraryThreads.shutdowns() != shutdownsBefore) {
      answer(Frames.decline("it is closing"));
      return;
    }
    if (isProxied() && !(greeting.bypassProxy() && stream.plan.settings().bypassProxy())) {
      // Not which source: a client that knew could claim it.
      answer(
          Frames.decline(
              "it sees another source than this client has, so a proxy or source NAT is in between. To move past it, set bypassProxy at both ends"));
      return;
    }
    // A server that is reached at a loopback address opens nothing to other hosts unasked.
    boolean local =
        dialled().isLoopbackAddress() && !isProxied() && stream.plan.settings().provider() == null;
    VerbsProvider cards = local ? null : stream.cardProvider();
    VerbsProvider helper = cards != null ? cards : (VerbsProvider) RdmaProvider.shm();
    CompletableFuture<List<Card>> usable =
        cards == null ? completedFuture(List.of()) : Cards.preferred(cards, stream.plan.settings());
    then(
        helper.submit(this::drawSecrets),
        secrets -> then(usable, found -> listen(secrets, helper, found)));
  }

  private InetAddress dialled() {
    return ((InetSocketAddress) stream.socket.localAddress()).getAddress();
  }

  /** Control thread. The ports of shm belong to a network namespace, as addresses do. */
  private Secrets drawSecrets() throws IOException {
    InetAddress client = greeting.source().getAddress();
    boolean here = client.isLoopbackAddress() || NetworkInterface.getByInetAddress(client) != null;
    return new Secrets(Ticket.draw(), Ticket.draw(), here);
  }

  private <T> void then(CompletableFuture<T> result, Consumer<T> next) {
    result.whenComplete(
        (value, failure) ->
            stream.later(
                () -> {
                  if (stopped) {
                    answer(Frames.decline("it is closing"));
                  } else if (failure != null) {
                    answer(Frames.decline(messageOf(failure)));
                  } else {
                    next.accept(value);
                  }
                }));
  }

  private static String messageOf(Throwable failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    return Text.reason(cause == null ? failure : cause);
  }

  private void listen(Secrets secrets, RdmaProvider provider, List<Card> cards) {
    List<Landing> before = landings;
    landings = new ArrayList<>();
    List<CompletableFuture<Place>> places = new ArrayList<>();
    for (Card card : cards) {
      InetAddress address = card.address();
      Kind kind = address.equals(dialled()) ? Kind.DIALLED_CARD : Kind.CARD;
      places.add(
          place(kind, address, provider, address instanceof Inet4Address ? ANY_IPV4 : ANY_IPV6));
    }
    if (secrets.clientIsHere() && stream.mayUseSharedMemory()) {
      places.add(
          place(Kind.SHARED_MEMORY, NetUtil.LOCALHOST4, RdmaProvider.shm(), NetUtil.LOCALHOST4));
    }
    before.forEach(Landing::leave);
    then(
        CompletableFuture.allOf(places.toArray(CompletableFuture<?>[]::new))
            .handle((done, failure) -> failure == null ? "" : messageOf(failure)),
        failure -> offer(secrets, places, failure));
  }

  private CompletableFuture<Place> place(
      Kind kind, InetAddress address, RdmaProvider provider, InetAddress bound) {
    Landing landing = Landing.join(provider, bound, stream.plan.settings());
    landings.add(landing);
    return landing.port().thenApply(port -> new Place(kind, new InetSocketAddress(address, port)));
  }

  private void offer(Secrets secrets, List<CompletableFuture<Place>> tried, String failure) {
    List<Place> places =
        tried.stream()
            .filter(place -> !place.isCompletedExceptionally())
            .map(CompletableFuture::join)
            .toList();
    if (places.isEmpty()) {
      answer(
          Frames.decline(
              failure.isEmpty()
                  ? "it has no usable RDMA card, and shares no memory with this client"
                  : failure));
      return;
    }
    Offer offer = new Offer(secrets.token(), secrets.proof(), places);
    open = offer;
    expiry = stream.schedule(TOKEN_LASTS, this::withdraw);
    Landing.issue(
        offer.token(),
        request -> {
          if (!Loops.offer(stream.channel.eventLoop(), () -> adopt(offer, request))) {
            Landing.refuse(request);
          }
        });
    answer(Frames.offer(offer));
  }

  private void answer(ByteBuf frame) {
    if (stream.isOver() || stream.socket.isOutputShutdown()) {
      frame.release();
    } else {
      stream.outbound.send(frame).addListener(sent -> answering = false);
    }
  }

  private void adopt(Offer offer, PendingRequest request) {
    if (!offer.equals(open)) {
      Landing.refuse(request);
      return;
    }
    withdraw();
    if (request.claim()) {
      newLeg(request.provider(), request.remoteAddress(), offer.proof(), null)
          .connection()
          .adopt(request);
    }
  }

  private void withdraw() {
    if (open != null) {
      Landing.withdraw(open.token());
      open = null;
    }
    if (expiry != null) {
      expiry.cancel(false);
    }
  }

  @Override
  void stop() {
    super.stop();
    withdraw();
    landings.forEach(Landing::leave);
    landings = List.of();
  }
}
