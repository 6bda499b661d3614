package io.reactorrdma.channel;

import static java.util.Objects.requireNonNull;

import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.IoEventLoop;
import io.netty.channel.socket.DuplexChannel;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import io.reactorrdma.channel.internal.ByteStream;
import io.reactorrdma.channel.internal.Carrier;
import io.reactorrdma.channel.internal.move.MovingStream;
import io.reactorrdma.connection.internal.PendingRequest;
import io.reactorrdma.connection.internal.Providers;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.Text;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A byte stream over RDMA, for use wherever Netty takes a {@code SocketChannel}. It needs an epoll
 * or NIO event loop, and stays on the one that it first has.
 *
 * <p>It differs from a socket in two ways. There is no half-close, so the {@code shutdown} methods
 * fail. And {@code close()} first sends what has been flushed, unless {@code SO_LINGER} is 0 or the
 * peer {@linkplain RdmaSettings#withCloseTimeout stalls}.
 *
 * <p>With {@link RdmaChannelOption#MODE}, it may be a TCP connection instead, and then half-closes
 * as a socket does. Between two ends of this library in mode {@code AUTO}, that connection's bytes
 * move onto RDMA and back. Its addresses stay those of TCP, and the pipeline sees no event at a
 * move.
 */
public final class RdmaSocketChannel extends CarriedChannel implements SocketChannel {
  private static final Logger log = LoggerFactory.getLogger(RdmaSocketChannel.class);
  private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);

  final RdmaChannelConfig config =
      new RdmaChannelConfig(this, new AdaptiveRecvByteBufAllocator(), this::stopAutoRead);
  private final @Nullable PendingRequest request;
  private final @Nullable AcceptedSocket accepted;
  private volatile @Nullable InetSocketAddress source;
  private volatile boolean open = true;
  private volatile boolean connected;

  // The loop's.
  private @Nullable Dial dial;
  private @Nullable Runnable finishClose;
  private boolean readRequested;
  private @Nullable String whyOnTcp;

  /**
   * Creates an unconnected channel, which takes no RDMA resources until it connects. As with a
   * socket, any thread may call it, it signals on its event loop, it releases the buffers that are
   * written to it, and the pipeline releases those that are read. Cancelling a connect closes the
   * channel.
   */
  public RdmaSocketChannel() {
    super(null);
    this.request = null;
    this.accepted = null;
  }

  RdmaSocketChannel(RdmaServerSocketChannel parent, PendingRequest request) {
    super(parent);
    this.request = request;
    this.accepted = null;
    config.inherit(parent.config);
  }

  /** {@code onClosed} runs once, also if the channel is never registered. */
  RdmaSocketChannel(DualServerSocketChannel parent, DuplexChannel socket, Runnable onClosed) {
    super(parent);
    this.request = null;
    this.accepted = new AcceptedSocket(this, socket, onClosed);
    this.connected = true;
    config.inherit(parent.config);
  }

  /**
   * Moves a client's connection onto RDMA or shared memory without waiting until it is busy. Any
   * thread may call it once the channel has connected, and the future completes on the event loop.
   * It succeeds at once on a connection that is there already. It fails with an {@link IOException}
   * that says why, if the connection stays on TCP; the connection is not harmed by that.
   */
  public Future<TransportKind> moveNow() {
    Promise<TransportKind> result = eventLoop().newPromise();
    if (!Loops.run(eventLoop(), () -> moveNow(result))) {
      result.tryFailure(new ClosedChannelException());
    }
    return result;
  }

  private void moveNow(Promise<TransportKind> result) {
    RdmaProvider provider = provider();
    if (!isActive()) {
      result.tryFailure(new RdmaException("The channel is not connected"));
    } else if (provider != null) {
      result.trySuccess(TransportKind.over(provider));
    } else if (carrier instanceof MovingStream moving) {
      moving.moveNow(path -> result.trySuccess(TransportKind.over(path)), result::tryFailure);
    } else {
      result.tryFailure(
          new RdmaException(whyOnTcp != null ? whyOnTcp : "This is no client in mode AUTO"));
    }
  }

  /**
   * Returns the provider that carries this channel now, or null before it has begun to connect and
   * when it is on TCP.
   */
  public @Nullable RdmaProvider provider() {
    Carrier current = carrier;
    return current != null ? current.provider() : request != null ? request.provider() : null;
  }

  /** Returns what carries this channel, or null before it has begun to connect. */
  @Nullable TransportKind transport() {
    boolean begun = carrier != null || accepted != null;
    RdmaProvider provider = provider();
    return provider != null ? TransportKind.over(provider) : begun ? TransportKind.TCP : null;
  }

  @Override
  public SocketChannelConfig config() {
    return config;
  }

  @Override
  public ChannelMetadata metadata() {
    return METADATA;
  }

  @Override
  public ServerSocketChannel parent() {
    return (ServerSocketChannel) super.parent();
  }

  @Override
  public InetSocketAddress localAddress() {
    return (InetSocketAddress) super.localAddress();
  }

  @Override
  public InetSocketAddress remoteAddress() {
    return (InetSocketAddress) super.remoteAddress();
  }

  @Override
  protected @Nullable SocketAddress localAddress0() {
    if (request != null) {
      return request.localAddress();
    } else if (accepted != null) {
      return accepted.socket.localAddress();
    }
    // Netty keeps the first answer, which must not be that of an attempt that is then given up.
    if (!connected && config.getOption(RdmaChannelOption.MODE) != TransportMode.RDMA) {
      return null;
    }
    Carrier current = carrier;
    return current == null ? null : current.localAddress();
  }

  @Override
  protected @Nullable SocketAddress remoteAddress0() {
    if (request != null) {
      return request.remoteAddress();
    } else if (accepted != null) {
      return accepted.socket.remoteAddress();
    }
    return connected ? requireNonNull(carrier).remoteAddress() : null;
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public boolean isActive() {
    return open && connected;
  }

  @Override
  protected boolean isCompatible(EventLoop loop) {
    return carrier == null ? loop instanceof IoEventLoop : loop == eventLoop();
  }

  @Override
  protected void doRegister(ChannelPromise promise) {
    if (accepted != null && carrier == null) {
      accepted.register((StreamUnsafe) unsafe(), promise);
      return;
    }
    if (request != null && eventLoop().isShutdown()) {
      request.reject("the server is closing");
    }
    // A client that has already given up is no error of the server's.
    boolean abandoned = request != null && carrier == null && !request.claim();
    if (request != null && carrier == null && !abandoned) {
      startRdma(request.provider(), request.remoteAddress(), config.settings()).adopt(request);
    }
    promise.setSuccess();
    if (abandoned) {
      Loops.offer(eventLoop(), () -> unsafe().close(unsafe().voidPromise()));
    }
  }

  RcConnection startRdma(VerbsProvider provider, InetSocketAddress remote, RdmaSettings settings) {
    ByteStream started =
        new ByteStream(this, provider, remote, config.plan(settings), (StreamUnsafe) unsafe());
    carrier = started;
    return started.connection;
  }

  <T> void setSocketOption(ChannelOption<T> option, T value) {
    Carrier current = carrier;
    if (current != null) {
      current.setSocketOption(option, value);
    }
  }

  @Override
  protected void doBind(SocketAddress localAddress) throws IOException {
    source = Providers.checked(localAddress);
  }

  @Override
  protected void doBeginRead() {
    readRequested = true;
    if (connected) {
      requireNonNull(carrier).requestRead();
    }
  }

  /** Any thread: {@code autoRead} was turned off, which withdraws the read that it asked for. */
  private void stopAutoRead() {
    Carrier current = carrier;
    if (current != null) {
      current.stopAutoRead();
    }
    if (isRegistered()) {
      Loops.run(eventLoop(), () -> readRequested = config.isAutoRead());
    }
  }

  @Override
  protected void doDisconnect() {
    unsafe().close(unsafe().voidPromise());
  }

  @Override
  protected void doClose() {
    open = false;
    Carrier current = carrier;
    if (current != null) {
      current.close();
    } else if (request != null) {
      request.reject("the server closed the connection");
    }
    if (accepted != null) {
      accepted.onClosed();
    }
  }

  @Override
  protected AbstractUnsafe newUnsafe() {
    return new StreamUnsafe();
  }

  private final class StreamUnsafe extends AbstractUnsafe implements Carrier.Owner {
    @Override
    public void connect(
        SocketAddress remote, @Nullable SocketAddress local, ChannelPromise promise) {
      if (promise.isDone() || !ensureOpen(promise)) {
        return;
      }
      if (carrier != null || accepted != null) {
        promise.tryFailure(
            connected ? new AlreadyConnectedException() : new ConnectionPendingException());
        return;
      }
      try {
        if (eventLoop().isShutdown()) { // Its last tasks run after its shutdown hooks.
          throw new ClosedChannelException();
        }
        source = local == null ? source : Providers.checked(local);
        dial = new Dial(RdmaSocketChannel.this, this, Providers.checked(remote), source, promise);
        dial.start();
      } catch (IOException | RuntimeException e) {
        promise.tryFailure(e);
        close(voidPromise());
        return;
      }
      promise.addListener(
          result -> {
            if (result.isCancelled()) {
              close(voidPromise());
            }
          });
    }

    @Override
    public void established() {
      connected = true;
      // A connect that another thread has just cancelled is active too, until its close has run.
      if (dial != null) {
        Dial done = dial;
        dial = null;
        done.onConnected(why -> whyOnTcp = why);
      }
      flush0();
      pipeline().fireChannelActive();
      if (readRequested) {
        requireNonNull(carrier).requestRead();
      }
    }

    /** An accepted socket can be written to from the start, so here such writes wait. */
    @Override
    protected void flush0() {
      if (request == null || connected || !open) {
        super.flush0();
      }
    }

    @Override
    public boolean takeDemand() {
      boolean requested = readRequested;
      readRequested = false;
      return requested;
    }

    @Override
    public boolean limitsReads() {
      return config.hasOwnReadSizes();
    }

    @Override
    public void changePendingBytes(long change) {
      countPending(change);
    }

    /** Netty finishes the close with the executor returned: so, once the stream has ended. */
    @Override
    protected @Nullable Executor prepareToClose() {
      open = false;
      Carrier current = carrier;
      if (current == null || !current.beginClose(config.getSoLinger() == 0)) {
        if (dial != null && current instanceof MovingStream) {
          dial.goesOn(null);
        }
        return null;
      }
      return task -> finishClose = task;
    }

    @Override
    public void ended(@Nullable Throwable cause) {
      if (dial != null) {
        if (dial.goesOn(cause)) {
          return;
        }
      } else if (cause != null && isActive()) {
        pipeline().fireExceptionCaught(cause);
      } else if (cause != null && open && !(cause instanceof ConnectException)) {
        log.warn("Cannot accept a connection from {}: {}", remoteAddress(), Text.reason(cause));
      }
      if (finishClose != null) {
        finishClose.run();
      } else {
        ClosedChannelException closed = new ClosedChannelException();
        close(voidPromise(), cause == null ? closed : cause, closed);
      }
    }
  }
}
