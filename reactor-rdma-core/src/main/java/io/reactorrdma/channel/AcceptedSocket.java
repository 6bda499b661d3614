package io.reactorrdma.channel;

import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.DuplexChannel;
import io.netty.util.concurrent.PromiseNotifier;
import io.reactorrdma.channel.internal.Carrier;
import io.reactorrdma.channel.internal.fallback.Sockets;
import io.reactorrdma.channel.internal.fallback.TcpStream;
import io.reactorrdma.channel.internal.move.Doorman;
import io.reactorrdma.channel.internal.move.MovingStream;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The socket under a channel that mode AUTO has accepted on TCP. It carries the channel's bytes as
 * they are, unless its first bytes turn out to be a greeting. Owned by the channel's loop.
 */
final class AcceptedSocket {
  final DuplexChannel socket;
  private final RdmaSocketChannel channel;
  private final Runnable onClosed;
  private final AtomicBoolean closed = new AtomicBoolean();

  AcceptedSocket(RdmaSocketChannel channel, DuplexChannel socket, Runnable onClosed) {
    this.channel = channel;
    this.socket = socket;
    this.onClosed = onClosed;
  }

  /** Joins the channel's loop. It sets the channel's carrier, now and after a greeting. */
  void register(Carrier.Owner owner, ChannelPromise promise) {
    Sockets.prepare(channel, socket, channel.config.socketOptions());
    TcpStream plain = new TcpStream(channel, socket, owner);
    channel.carrier = plain;
    Doorman doorman =
        new Doorman(
            owner,
            greeting -> {
              MovingStream moving = channel.config.newMovingStream(owner, socket, greeting);
              channel.carrier = moving;
              moving.answer(greeting, plain);
            });
    socket.pipeline().addFirst(doorman);
    ChannelFuture registered = channel.eventLoop().register(socket);
    socket.closeFuture().addListener(done -> release());
    PromiseNotifier.cascade(false, registered, promise);
  }

  /** Any thread: the channel has closed, perhaps without ever having had a loop. */
  void onClosed() {
    if (!socket.isRegistered()) {
      Sockets.close(socket);
      release();
    }
  }

  /** A socket that lingers after its channel still counts as a connection. */
  private void release() {
    if (closed.compareAndSet(false, true)) {
      onClosed.run();
    }
  }
}
