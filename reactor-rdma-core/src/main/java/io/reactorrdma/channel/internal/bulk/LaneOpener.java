package io.reactorrdma.channel.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.util.NetUtil;
import io.reactorrdma.connection.internal.PendingRequest;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.budget.Lease;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Region;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens a connection's bulk lane when either end wants it. Whatever fails here costs only copies,
 * and is tried again later. Owned by the loop.
 *
 * <pre>
 * client                            server
 *    --&gt; WANT                               left out if it is the server that wants it
 *    &lt;-- OFFER(token)
 *    ==&gt; a second connection, with the token
 * </pre>
 */
final class LaneOpener {
  private static final Logger log = LoggerFactory.getLogger(LaneOpener.class);
  private static final long RETRY_NS = TimeUnit.SECONDS.toNanos(10);

  /** Set from the start of a lane's set-up until its queue pair is destroyed. */
  @Nullable LaneConnection lane;

  private final BulkLane bulk;
  private final RcConnection first;
  private final boolean server;

  /**
   * Has a place for the control message of each send that can be in flight. Set before the peer can
   * have a lane to talk about.
   */
  private @Nullable Region mailbox;

  private ByteBuf mailboxMemory = Unpooled.EMPTY_BUFFER;
  private boolean wanted;
  private boolean preparing;
  private boolean complained;
  private long token;
  private long pauseNs;

  LaneOpener(BulkLane bulk) {
    this.bulk = bulk;
    this.first = bulk.first;
    this.server = bulk.server;
  }

  /** Returns whether there is no lane, and nobody has asked for one. */
  boolean isAtRest() {
    return !wanted && lane == null;
  }

  void want() {
    wanted |= lane == null;
  }

  void onMessage(LaneMessage message) {
    if (message.has(server ? LaneMessage.WANT : LaneMessage.OFFER)) {
      wanted = true;
      token = server ? token : message.token();
    }
  }

  /** Takes the next step, if one is due. */
  void advance() {
    boolean invited = !server && token != 0;
    if (!wanted || lane != null || preparing || (pauseNs > 0 && !invited)) {
      return;
    }
    if (mailbox == null) {
      prepare();
    } else if (invited) {
      lane = new LaneConnection(bulk, token);
      pause();
      lane.connection.resolve(
          new InetSocketAddress(requireNonNull(first.localAddress()).getAddress(), 0));
    } else if (bulk.path.canSend(false)) {
      send(new LaneMessage(server ? LaneMessage.OFFER : LaneMessage.WANT, 0, 0, 0, token));
      pause();
    }
  }

  /** Sends a control message. The path must have said that it can. */
  void send(LaneMessage message) {
    int places = mailboxMemory.capacity() / LaneMessage.BYTES;
    int at = (bulk.path.nextTag() & (places - 1)) * LaneMessage.BYTES;
    message.put(mailboxMemory, at);
    bulk.path.send(requireNonNull(mailbox), at, message.sent() > 0);
  }

  private void pause() {
    wanted = false;
    pauseNs = RETRY_NS;
    token = server ? token : 0;
  }

  private void prepare() {
    preparing = true;
    long places = 2L * Integer.highestOneBit(bulk.settings.queueDepth() - 1);
    CompletableFuture<Long> drawn =
        server ? first.provider().submit(LaneTokens::draw) : CompletableFuture.completedFuture(0L);
    first
        .registrar()
        .allocate(RegionSpec.of(places * LaneMessage.BYTES))
        .thenAcceptBoth(drawn, (lease, own) -> first.later(() -> prepared(lease, own)))
        .exceptionally(
            failure -> {
              first.later(
                  () -> {
                    preparing = false;
                    pause();
                    complain(Objects.requireNonNullElse(failure.getCause(), failure));
                  });
              return null;
            });
  }

  private void prepared(Lease lease, long ownToken) {
    preparing = false;
    if (first.isEnding()) {
      return;
    }
    mailbox = lease.region();
    mailboxMemory = Unpooled.wrappedBuffer(mailbox.memory());
    if (server) {
      token = ownToken;
      LaneTokens.issue(
          token,
          first.remoteAddress().getAddress(),
          request -> {
            if (!Loops.offer(first.loop(), () -> first.guard(() -> requested(request)))) {
              request.reject("the server is closing");
            }
          });
    }
    advance();
  }

  private void requested(PendingRequest request) {
    if (lane != null
        || first.isEnding()
        || first.loop().isShutdown()
        || request.provider() != first.provider()) {
      request.reject("the connection has no use for a bulk lane");
    } else if (request.claim()) {
      wanted = false;
      lane = new LaneConnection(bulk, token);
      lane.connection.adopt(request);
    }
  }

  /** Logs, once, why large messages are being copied. */
  void complain(Throwable cause) {
    if (!complained && !first.isEnding()) {
      complained = true;
      log.info(
          "Large messages to and from {} are copied for now, since their queue pair did not open: {}",
          NetUtil.toSocketAddressString(first.remoteAddress()),
          cause.getMessage());
    }
  }

  void onTick(long tickNs) {
    pauseNs = Math.max(0, pauseNs - tickNs);
  }

  /** The connection has ended. */
  void stop() {
    if (server) {
      LaneTokens.withdraw(token);
    }
  }
}
