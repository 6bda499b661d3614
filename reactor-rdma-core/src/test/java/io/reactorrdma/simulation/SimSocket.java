package io.reactorrdma.simulation;

import io.netty.buffer.ByteBuf;
import io.netty.channel.AbstractChannel;
import io.netty.channel.AbstractServerChannel;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.DefaultChannelConfig;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/**
 * A TCP socket with small buffers, whose bytes arrive as late and in such pieces as the world
 * likes. As on Linux, bytes that meet a closed socket reset it, which destroys what it has not yet
 * sent.
 */
final class SimSocket extends AbstractChannel implements DuplexChannel {
  private final World world;
  private final int room;
  private final Queue<Byte> unsent = new ArrayDeque<>();
  private final Queue<Byte> unread = new ArrayDeque<>();
  private final ChannelConfig config =
      new DefaultChannelConfig(this) {
        @Override
        public <T> boolean setOption(ChannelOption<T> option, T value) {
          aborts |= option.equals(ChannelOption.SO_LINGER) && value.equals(0);
          halfCloses |= option.equals(ChannelOption.ALLOW_HALF_CLOSURE) && value.equals(true);
          return true;
        }

        @Override
        protected void autoReadCleared() {
          wantsRead = false;
        }
      };
  private SimSocket peer;
  private SocketAddress local;
  private long bytesRead;
  private boolean open = true;
  private boolean aborts;
  private boolean halfCloses;
  private boolean wantsRead;
  private boolean wantsWrite;
  private boolean raised;
  private boolean outputEnded;
  private boolean endArrived;
  private boolean inputEnded;
  private boolean reset;

  SimSocket(World world, Channel parent) {
    super(parent);
    this.world = world;
    this.room = world.oneOf(64, 500, 1 << 16, 1 << 16);
    world.addThread(this::canTransmit, this::transmit);
    world.addThread(() -> !raised && isRegistered() && (canRead() || canWrite()), this::raise);
  }

  long bytesRead() {
    return bytesRead;
  }

  private boolean canTransmit() {
    return peer != null
        && !reset
        && (unsent.isEmpty() ? outputEnded && !peer.endArrived : peer.unread.size() < room);
  }

  private void transmit() {
    if (unsent.isEmpty()) {
      peer.endArrived = true;
    } else if (!peer.open) {
      resetBoth();
    } else {
      for (int n = world.oneOf(1, 7, room, room); n > 0 && !unsent.isEmpty(); n--) {
        peer.unread.add(unsent.remove());
      }
    }
  }

  private void resetBoth() {
    reset = true;
    peer.reset = true;
  }

  private boolean canRead() {
    return open && wantsRead && !inputEnded && (!unread.isEmpty() || endArrived || reset);
  }

  private boolean canWrite() {
    return open && wantsWrite && (reset || unsent.size() < room);
  }

  private void raise() {
    raised = true;
    ((SimLoop) eventLoop())
        .raise(
            () -> {
              raised = false;
              if (canWrite()) {
                wantsWrite = false;
                ((SimUnsafe) unsafe()).goOnWriting();
              }
              if (canRead()) {
                readSome();
              }
            });
  }

  private void readSome() {
    wantsRead = false;
    if (unread.isEmpty()) {
      inputEnded = true;
      if (!endArrived) {
        pipeline().fireExceptionCaught(new IOException("Connection reset by peer"));
      }
      if (halfCloses && endArrived) {
        pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
      } else {
        unsafe().close(voidPromise());
      }
      return;
    }
    do {
      int length = Math.min(unread.size(), world.oneOf(3, 40, room, room));
      ByteBuf bytes = alloc().heapBuffer(length);
      for (int i = 0; i < length; i++) {
        bytes.writeByte(unread.remove());
      }
      bytesRead += length;
      pipeline().fireChannelRead(bytes);
    } while (open && config.isAutoRead() && !unread.isEmpty() && world.oneIn(2));
    pipeline().fireChannelReadComplete();
  }

  @Override
  protected void doWrite(ChannelOutboundBuffer queue) throws IOException {
    if (reset) {
      throw new IOException("Broken pipe");
    }
    while (unsent.size() < room && queue.current() instanceof ByteBuf bytes) {
      int length = Math.min(bytes.readableBytes(), room - unsent.size());
      for (int i = 0; i < length; i++) {
        unsent.add(bytes.getByte(bytes.readerIndex() + i));
      }
      queue.removeBytes(length);
    }
    wantsWrite = !queue.isEmpty();
  }

  @Override
  protected void doBeginRead() {
    wantsRead = true;
  }

  @Override
  protected void doClose() {
    open = false;
    outputEnded = true;
    if (peer != null && (aborts || !unread.isEmpty())) {
      resetBoth();
    }
  }

  @Override
  protected void doShutdownOutput() {
    outputEnded = true;
  }

  @Override
  protected AbstractUnsafe newUnsafe() {
    return new SimUnsafe();
  }

  private final class SimUnsafe extends AbstractUnsafe {
    @Override
    public void connect(SocketAddress remote, SocketAddress source, ChannelPromise promise) {
      local = source;
      peer = new SimSocket(world, world.tcpListener);
      peer.peer = SimSocket.this;
      peer.local = remote;
      world.tcpListener.accept(peer);
      promise.setSuccess();
      pipeline().fireChannelActive();
    }

    void goOnWriting() {
      flush0();
    }
  }

  @Override
  public ChannelFuture shutdownOutput() {
    return shutdownOutput(newPromise());
  }

  @Override
  public ChannelFuture shutdownOutput(ChannelPromise promise) {
    ((SimUnsafe) unsafe()).shutdownOutput(promise);
    return promise;
  }

  @Override
  public boolean isInputShutdown() {
    return inputEnded;
  }

  @Override
  public boolean isOutputShutdown() {
    return outputEnded;
  }

  @Override
  public boolean isShutdown() {
    return inputEnded && outputEnded;
  }

  @Override
  public ChannelFuture shutdownInput() {
    return shutdown();
  }

  @Override
  public ChannelFuture shutdownInput(ChannelPromise promise) {
    return shutdown();
  }

  @Override
  public ChannelFuture shutdown() {
    throw new UnsupportedOperationException();
  }

  @Override
  public ChannelFuture shutdown(ChannelPromise promise) {
    return shutdown();
  }

  @Override
  protected boolean isCompatible(EventLoop loop) {
    return true;
  }

  @Override
  protected SocketAddress localAddress0() {
    return local;
  }

  @Override
  protected SocketAddress remoteAddress0() {
    return peer == null ? null : peer.local;
  }

  @Override
  protected void doBind(SocketAddress address) {}

  @Override
  protected void doDisconnect() {}

  @Override
  public ChannelConfig config() {
    return config;
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public boolean isActive() {
    return open && peer != null;
  }

  @Override
  public ChannelMetadata metadata() {
    return new ChannelMetadata(false);
  }

  /** Accepts whatever the demand. */
  static final class Listener extends AbstractServerChannel {
    final List<SimSocket> accepted = new ArrayList<>();
    private final ChannelConfig config = new DefaultChannelConfig(this);
    private SocketAddress local;
    private boolean open = true;

    Listener(World world) {
      world.tcpListener = this;
    }

    private void accept(SimSocket socket) {
      accepted.add(socket);
      ((SimLoop) eventLoop())
          .raise(() -> pipeline().fireChannelRead(socket).fireChannelReadComplete());
    }

    @Override
    protected boolean isCompatible(EventLoop loop) {
      return true;
    }

    @Override
    protected SocketAddress localAddress0() {
      return local;
    }

    @Override
    protected void doBind(SocketAddress address) {
      local = address;
    }

    @Override
    protected void doClose() {
      open = false;
    }

    @Override
    protected void doBeginRead() {}

    @Override
    public ChannelConfig config() {
      return config;
    }

    @Override
    public boolean isOpen() {
      return open;
    }

    @Override
    public boolean isActive() {
      return open && local != null;
    }
  }
}
