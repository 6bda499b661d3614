package io.reactorrdma.channel.internal.move;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.Future;
import io.reactorrdma.channel.internal.Carrier;
import io.reactorrdma.channel.internal.StreamPlan;
import io.reactorrdma.channel.internal.fallback.Sockets;
import io.reactorrdma.channel.internal.fallback.TcpStream;
import io.reactorrdma.channel.internal.frames.FrameParser;
import io.reactorrdma.channel.internal.frames.Greeting;
import io.reactorrdma.connection.internal.Providers;
import io.reactorrdma.connection.internal.pool.PoolAllocator;
import io.reactorrdma.internal.Text;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Carries a channel's bytes between two ends of this library: in frames on a TCP socket, and on a
 * leg while it has one. The socket is the connection, so its end is the channel's, and a leg's end
 * is only a move. This class joins the parts, and passes each event to one. Owned by the channel's
 * loop.
 */
public final class MovingStream extends ChannelInboundHandlerAdapter implements Carrier {
  final Channel channel;
  final DuplexChannel socket;
  final Carrier.Owner owner;
  final StreamPlan plan;

  /** How long a leg may take to connect. */
  final Duration patience;

  final Inbound inbound;
  final Outbound outbound;
  final Mover mover;
  private final Ending ending;
  private final FrameParser parser;

  /** Set on a client from its greeting until the answer. */
  private @Nullable Greeter greeter;

  private boolean established;

  /** Set from a leg's failure until the peer is heard. */
  private @Nullable Runnable endSuspicion;

  /** A server passes the greeting that it has read, and a client null. */
  public MovingStream(
      Channel channel,
      Carrier.Owner owner,
      DuplexChannel socket,
      StreamPlan plan,
      Duration patience,
      @Nullable Greeting greeting) {
    this.channel = channel;
    this.owner = owner;
    this.socket = socket;
    this.plan = plan;
    this.patience = patience;
    this.inbound = new Inbound(this);
    this.outbound = new Outbound(this);
    this.mover = greeting == null ? new ClientMover(this) : new ServerMover(this, greeting);
    this.ending = new Ending(this);
    this.parser = new FrameParser(mover);
  }

  private void takeSocket() {
    // What the peer sent is read to its end, also after a write has failed.
    socket.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
    socket.config().setAutoClose(false);
    socket.pipeline().addLast(this);
  }

  /** Connects and greets, and tells the owner how that has gone. */
  public void connect(SocketAddress remote, @Nullable SocketAddress local, boolean vouched) {
    takeSocket();
    Sockets.connect(channel, socket, remote, local)
        .addListener(
            result -> {
              if (!result.isSuccess()) {
                fail(result.cause());
              } else if (!isOver()) {
                guard(() -> greet(vouched));
              }
            });
  }

  private void greet(boolean vouched) {
    greeter = new Greeter(this, vouched);
    greeter.greet();
    readSocket(true);
    if (vouched && !isOver()) {
      establish();
    }
  }

  /** Answers a greeting, and takes over from the carrier that the channel has had so far. */
  public void answer(Greeting greeting, TcpStream before) {
    established = true;
    usePool();
    Runnable resume = outbound.pause();
    takeSocket();
    if (socket.isOutputShutdown()) {
      ending.noteOutputEnded();
      mover.stop();
    } else {
      outbound.send(Unpooled.wrappedBuffer(greeting.answer()));
    }
    before.handOver(resume);
    readSocket(true);
  }

  private void establish() {
    established = true;
    usePool();
    owner.established();
  }

  /** So that a buffer made before the move can be sent in place after it. That pins nothing. */
  private void usePool() {
    if (plan.settings().bufferPool() != 0
        && socket.remoteAddress() instanceof InetSocketAddress peer) {
      PoolAllocator.install(channel, Providers.of(peer, plan.settings()));
    }
  }

  /**
   * A leg has failed, perhaps with the peer's host, and keepalives pause while bytes are unsent.
   */
  void suspectPeer() {
    if (endSuspicion == null && socket.config().isAutoRead()) {
      endSuspicion = Sockets.limitWaitForAck(socket, plan.settings().deadPeerTimeout());
    }
  }

  private void trustPeer() {
    if (endSuspicion != null) {
      endSuspicion.run();
      endSuspicion = null;
    }
  }

  void readSocket(boolean reads) {
    if (!reads) {
      trustPeer(); // It could not be heard.
    }
    if (socket.isActive()) {
      socket.config().setAutoRead(reads);
    }
  }

  boolean isEstablished() {
    return established;
  }

  /** Returns whether the socket should stop reading while the application does. */
  boolean heedsDemand() {
    return established && !ending.isBroken();
  }

  /** Tries to move at once, and then tells the new path, or why there is none. */
  public void moveNow(Consumer<RdmaProvider> onMoved, Consumer<Throwable> onFailure) {
    if (mover instanceof ClientMover client) {
      client
          .moveNow()
          .whenComplete(
              (path, failure) ->
                  // Later, since a listener may write or close.
                  Loops.offer(
                      channel.eventLoop(),
                      failure == null
                          ? () -> onMoved.accept(path)
                          : () -> onFailure.accept(failure)));
    } else {
      onFailure.accept(new RdmaException("Only a client can ask for a move"));
    }
  }

  /** Returns the provider of cards that the settings allow, or null. */
  @Nullable VerbsProvider cardProvider() {
    RdmaProvider named = plan.settings().provider();
    return RdmaProvider.shm().equals(named)
        ? null
        : (VerbsProvider) (named != null ? named : RdmaProvider.disni());
  }

  boolean mayUseSharedMemory() {
    RdmaProvider named = plan.settings().provider();
    return named == null || named.equals(RdmaProvider.shm());
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    ByteBuf bytes = (ByteBuf) message;
    try {
      if (!isOver() && (greeter == null || readAnswer(greeter, bytes))) {
        ByteBuf frames = bytes;
        bytes = Unpooled.EMPTY_BUFFER;
        parser.read(frames);
      }
      trustPeer();
      inbound.afterSocketRead();
    } catch (Throwable e) {
      fail(e);
    } finally {
      bytes.release();
    }
  }

  private boolean readAnswer(Greeter waiting, ByteBuf bytes) throws StrangerException {
    if (!waiting.read(bytes)) {
      return false;
    }
    greeter = null;
    if (!established) {
      establish();
    }
    return !isOver();
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    inbound.deliver();
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof ChannelInputShutdownEvent) {
      onSocketEnded(null, true);
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    onSocketEnded(cause, false);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    onSocketEnded(null, false);
  }

  private void onSocketEnded(@Nullable Throwable cause, boolean onlyInput) {
    Greeter waiting = greeter;
    if (isOver()) {
      return;
    } else if (!established) {
      fail(
          new StrangerException(
              "has closed the connection", waiting == null || waiting.hasHeardNothing()));
      return;
    }
    if (waiting != null && onlyInput && !ending.isBroken()) {
      // The server ended its output before it read the greeting, which may be a half-close.
      waiting.giveUp();
      mover.stop();
      inbound.inbox.endHere();
      inbound.deliverRest();
    } else {
      ending.onSocketEnded(cause, parser.isInsideFrame());
    }
  }

  void onWriteFailed(Throwable cause) {
    ending.onWriteFailed(cause);
  }

  /** A path has come to a stop, and if {@code moved}, has taken or finished something. */
  void onProgress(boolean moved) {
    ending.onProgress(moved);
  }

  /** A leg has drained, and has left its last bytes in the inbox. */
  void afterLeg() {
    inbound.deliver();
    if (!inbound.inbox.isEmpty() && heedsDemand()) {
      readSocket(false);
    }
    ending.advance();
  }

  /** Ends the connection at once. */
  void fail(Throwable cause) {
    ending.fail(
        cause instanceof ProtocolException
            ? new RdmaException(peer() + " broke the protocol with " + Text.reason(cause), cause)
            : cause);
  }

  /** Returns whether the connection has ended, though a leg may not have been released yet. */
  boolean isOver() {
    return ending.isOver();
  }

  void stopGreeting() {
    if (greeter != null) {
      greeter.stop();
    }
  }

  void reportIfReleased() {
    ending.reportIfReleased();
  }

  long now() {
    return channel.eventLoop().ticker().nanoTime();
  }

  String peer() {
    return channel.remoteAddress() instanceof InetSocketAddress address
        ? NetUtil.toSocketAddressString(address)
        : "the server";
  }

  /** Any thread: runs a step on the loop. Whatever the step throws ends the connection. */
  boolean later(Runnable step) {
    return Loops.offer(channel.eventLoop(), () -> guard(step));
  }

  Future<?> schedule(Duration delay, Runnable step) {
    return channel.eventLoop().schedule(() -> guard(step), delay.toNanos(), TimeUnit.NANOSECONDS);
  }

  private void guard(Runnable step) {
    try {
      step.run();
    } catch (Throwable e) {
      fail(e);
    }
  }

  @Override
  public @Nullable RdmaProvider provider() {
    return mover.path();
  }

  @Override
  public @Nullable SocketAddress localAddress() {
    return socket.localAddress();
  }

  @Override
  public @Nullable SocketAddress remoteAddress() {
    return socket.remoteAddress();
  }

  @Override
  public <T> void setSocketOption(ChannelOption<T> option, T value) {
    if (!option.equals(ChannelOption.ALLOW_HALF_CLOSURE) && socket.isOpen()) {
      socket.config().setOption(option, value);
    }
  }

  @Override
  public void requestRead() {
    inbound.requestRead();
  }

  @Override
  public void flush() {
    if (!ending.refusesWrites()) {
      outbound.flush();
    }
  }

  @Override
  public boolean isInputShutdown() {
    return inbound.isEnded();
  }

  @Override
  public boolean isOutputShutdown() {
    return ending.isOutputShutdown();
  }

  @Override
  public void shutdownInput(ChannelPromise promise) {
    inbound.discard();
    promise.trySuccess();
    later(inbound::end);
  }

  @Override
  public void shutdownOutput(ChannelPromise promise) {
    ending.shutdownOutput(promise);
  }

  @Override
  public boolean beginClose(boolean abort) {
    return ending.beginClose(abort);
  }

  @Override
  public void close() {
    ending.close();
  }
}
