package io.reactorrdma.channel;

import static java.util.Objects.requireNonNullElse;

import io.netty.channel.ChannelPromise;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.socket.DuplexChannel;
import io.netty.util.NetUtil;
import io.reactorrdma.channel.internal.Carrier;
import io.reactorrdma.channel.internal.Leg;
import io.reactorrdma.channel.internal.fallback.Fallback;
import io.reactorrdma.channel.internal.fallback.Sockets;
import io.reactorrdma.channel.internal.fallback.TcpStream;
import io.reactorrdma.channel.internal.move.MovingStream;
import io.reactorrdma.channel.internal.move.StrangerException;
import io.reactorrdma.connection.internal.Providers;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.Text;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One channel's connect, in the ways that its mode and its peer allow. Owned by its loop. */
final class Dial {
  /** The end of a connection that has lasted so long may mean that its server is being replaced. */
  private static final long LASTING_NS = TimeUnit.SECONDS.toNanos(1);

  private enum Way {
    /** TCP with a greeting, until mode AUTO's deadline. */
    GREET,
    /** The same, for as long as the connect timeout allows. */
    GREET_PATIENTLY,
    RDMA,
    TCP
  }

  /** Everything that decides whether an RDMA connection can be made. */
  private record Route(
      InetSocketAddress remote, @Nullable InetSocketAddress source, RdmaSettings settings) {}

  private final ChannelPromise promise;
  private final RdmaSocketChannel channel;
  private final Carrier.Owner owner;
  private final InetSocketAddress server;
  private final TransportMode mode;
  private final PeerKind peer;
  private final Duration timeout;

  /** Its settings have mode AUTO's deadline as their connect timeout. */
  private final Route route;

  /** The first is being tried. */
  private final ArrayDeque<Way> ways = new ArrayDeque<>(4);

  private boolean greetedAgain;

  // Why each way has been given up.
  private @Nullable IOException stranger;
  private @Nullable IOException tcpMiss;
  private @Nullable IOException rdmaMiss;

  Dial(
      RdmaSocketChannel channel,
      Carrier.Owner owner,
      InetSocketAddress remote,
      @Nullable InetSocketAddress source,
      ChannelPromise promise)
      throws IOException {
    RdmaChannelConfig config = channel.config;
    RdmaSettings settings = config.settings();
    this.promise = promise;
    this.channel = channel;
    this.owner = owner;
    this.server = remote;
    this.mode = config.getOption(RdmaChannelOption.MODE);
    this.peer = config.getOption(RdmaChannelOption.PEER);
    this.timeout = settings.connectTimeout();
    if (mode == TransportMode.AUTO) {
      Duration deadline = config.getOption(RdmaChannelOption.FALLBACK_AFTER);
      settings = settings.withConnectTimeout(Leg.shorter(timeout, deadline));
    }
    InetSocketAddress rdmaAddress =
        Providers.checked(
            requireNonNullElse(config.getOption(RdmaChannelOption.RDMA_ADDRESS), remote));
    this.route = new Route(rdmaAddress, source, settings);
  }

  void start() {
    if (mode != TransportMode.AUTO) {
      ways.add(mode == TransportMode.RDMA ? Way.RDMA : Way.TCP);
    } else if (peer == PeerKind.UNKNOWN) {
      addRdma();
      ways.add(Way.TCP);
    } else if (peer != PeerKind.THIS_LIBRARY
        && (stranger = Lesson.STRANGER.recall(server)) != null) {
      addWaysToStranger();
    } else if (Lesson.SILENT_ON_TCP.recall(server) != null) {
      addRdma();
      ways.add(Way.GREET_PATIENTLY);
    } else {
      ways.add(Way.GREET);
    }
    tryFirst();
  }

  private void addRdma() {
    rdmaMiss = rdmaMiss != null ? rdmaMiss : Lesson.SILENT_ON_RDMA.recall(route);
    if (rdmaMiss == null) {
      ways.add(Way.RDMA);
    }
  }

  private void addWaysToStranger() {
    if (peer == PeerKind.RESP || (stranger instanceof StrangerException known && known.wordless)) {
      addRdma();
    }
    ways.add(Way.TCP);
  }

  private void tryFirst() {
    RdmaSettings settings = route.settings();
    Way way = ways.element();
    if (way == Way.RDMA) {
      channel
          .startRdma(Providers.of(route.remote(), settings), route.remote(), settings)
          .resolve(route.source());
      return;
    }
    try {
      DuplexChannel socket = Sockets.open(channel, channel.config.socketOptions());
      Duration limit = way == Way.GREET ? settings.connectTimeout() : timeout;
      socket.config().setConnectTimeoutMillis((int) limit.toMillis());
      if (way == Way.TCP) {
        TcpStream plain = new TcpStream(channel, socket, owner);
        channel.carrier = plain;
        plain.connect(server, route.source());
      } else {
        MovingStream moving = channel.config.newMovingStream(owner, socket, null);
        channel.carrier = moving;
        moving.connect(server, route.source(), peer == PeerKind.THIS_LIBRARY);
      }
    } catch (RuntimeException noSocket) {
      owner.ended(noSocket);
    }
  }

  /** An attempt has failed. Returns whether another follows, and otherwise fails the connect. */
  boolean goesOn(@Nullable Throwable failure) {
    if (mode == TransportMode.AUTO
        && failure instanceof IOException cause
        && channel.isOpen()
        && !channel.eventLoop().isShuttingDown()) {
      learnFrom(ways.remove(), cause);
      if (!ways.isEmpty()) {
        tryFirst();
        return true;
      }
      // A server that is down on both transports is an error, and no fallback.
      List.of(Lesson.STRANGER, Lesson.SILENT_ON_TCP).forEach(lesson -> lesson.forget(server));
      if (peer == PeerKind.UNKNOWN || stranger != null) {
        Lesson.SILENT_ON_RDMA.forget(route);
      }
      if (tcpMiss != null) {
        failure = tcpMiss;
        if (rdmaMiss != null) {
          failure.addSuppressed(rdmaMiss);
        }
      }
    }
    promise.tryFailure(failure == null ? new ClosedChannelException() : failure);
    return false;
  }

  private void learnFrom(Way way, IOException cause) {
    if (cause instanceof StrangerException closed && closed.wordless && !greetedAgain) {
      greetedAgain = true;
      ways.add(way);
    } else if (cause instanceof StrangerException) {
      stranger = cause;
      Lesson.STRANGER.learn(server, cause);
      addWaysToStranger();
    } else if (way == Way.RDMA) {
      rdmaMiss = cause;
      Fallback kind = Fallback.ofConnectFailure(cause);
      if (kind == Fallback.CLIENT_TIMEOUT || kind == Fallback.CLIENT_UNREACHABLE) {
        Lesson.SILENT_ON_RDMA.learn(route, cause);
      } else { // A refusal comes at once, so the next connection can afford to ask again.
        Lesson.SILENT_ON_RDMA.forget(route);
      }
    } else {
      tcpMiss = cause;
      // What was a stranger on TCP may be a server in mode RDMA now.
      if (way == Way.GREET || (peer == PeerKind.HTTP && way == Way.TCP)) {
        Lesson.STRANGER.forget(server);
        addRdma();
      }
      if (way == Way.GREET
          && cause instanceof ConnectTimeoutException
          && !timeout.equals(route.settings().connectTimeout())) {
        ways.add(Way.GREET_PATIENTLY);
      }
    }
  }

  /** The channel has connected. {@code whyOnTcp} hears of a fallback. */
  void onConnected(Consumer<String> whyOnTcp) {
    if (mode == TransportMode.AUTO) {
      noteOutcome(ways.element());
      if (ways.element() == Way.TCP) {
        whyOnTcp.accept(recordFallback());
      }
    }
    promise.trySuccess();
  }

  private void noteOutcome(Way way) {
    IOException refusal = stranger;
    if (refusal != null) {
      long sinceNs = System.nanoTime();
      InetSocketAddress address = server;
      channel.closeFuture().addListener(closed -> doubtStranger(address, refusal, sinceNs));
    }
    if (way != Way.RDMA) {
      Lesson.SILENT_ON_TCP.forget(server);
      return;
    }
    Lesson.SILENT_ON_RDMA.forget(route);
    if (tcpMiss instanceof ConnectTimeoutException) {
      Lesson.SILENT_ON_TCP.learn(server, tcpMiss);
    }
  }

  /**
   * The next connection may be a long one, which would stay on TCP for life if it did not greet.
   */
  private static void doubtStranger(
      InetSocketAddress server, IOException refusal, long connectedNs) {
    if (System.nanoTime() - connectedNs >= LASTING_NS) {
      Lesson.STRANGER.forgetIfOlder(server, LASTING_NS);
    } else if (Lesson.DOUBTED.recall(server) == null) {
      Lesson.DOUBTED.learn(server, refusal);
      Lesson.STRANGER.forget(server);
    }
  }

  private String recordFallback() {
    Fallback kind =
        rdmaMiss == null ? Fallback.CLIENT_REFUSED : Fallback.ofConnectFailure(rdmaMiss);
    String why = stranger == null ? "" : stranger.getMessage() + (rdmaMiss == null ? "" : ". ");
    if (kind == Fallback.CLIENT_TIMEOUT) {
      why +=
          "RDMA did not connect within %d ms (fallbackAfter)"
              .formatted(route.settings().connectTimeout().toMillis());
    } else if (rdmaMiss != null) {
      why += Text.reason(rdmaMiss);
    }
    kind.record("The connection to " + NetUtil.toSocketAddressString(route.remote()), why);
    return why;
  }
}
