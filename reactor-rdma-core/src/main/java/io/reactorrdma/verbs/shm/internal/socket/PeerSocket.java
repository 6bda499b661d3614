package io.reactorrdma.verbs.shm.internal.socket;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.EventLoop;
import io.netty.channel.unix.Socket;
import io.netty.channel.unix.UnixChannel;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.internal.memory.ProcessLimit;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connection's socket: it carries the handshake, then wake-ups and a relay's frames, and its end
 * tells that the peer has gone. Its handler methods run on whichever loop it is on; the rest may be
 * called anywhere.
 */
public final class PeerSocket extends ByteToMessageDecoder {
  /** The kinds of frame. A frame is its kind u8, the length of its body u32, and the body. */
  public static final byte REQUEST = 0x40;

  public static final byte REPLY = 0x41;

  /** The most bytes of memory that a frame carries, and the most that come before them. */
  public static final int FRAME_DATA = 256 * 1024;

  public static final int FRAME_FIELDS = 33;

  private static final Logger log = LoggerFactory.getLogger(PeerSocket.class);
  private static final ByteBuffer WAKE_UP = ByteBuffer.allocateDirect(1);
  private static final int FRAME_HEADER = 5;

  private final Channel channel;
  private final EventLoop control;
  private final Consumer<Handshake> onMessage;
  private final Runnable onEnd;

  /** The loop that the socket is on, or on its way to. */
  private volatile EventLoop home;

  private volatile Runnable onWakeUp = () -> {};
  private volatile BiConsumer<Byte, ByteBuffer> onFrame = (kind, body) -> {};
  private boolean woken;

  /** Both callbacks run on {@code control}. */
  public PeerSocket(
      Channel channel, EventLoop control, Consumer<Handshake> onMessage, Runnable onEnd) {
    this.channel = channel;
    this.control = control;
    this.onMessage = onMessage;
    this.onEnd = onEnd;
    this.home = control;
    channel.config().setRecvByteBufAllocator(new ReusedReadBuffer());
    channel.pipeline().addLast(this);
    ProcessLimit.DESCRIPTORS.add(1);
    channel.closeFuture().addListener(closed -> ended());
  }

  private void ended() {
    ProcessLimit.DESCRIPTORS.add(-1);
    Loops.offer(control, onEnd);
  }

  /** Registers with {@code loop}, connects and sends. A failure shows as the socket's end. */
  public void connect(EventLoop loop, Path path, Handshake request) {
    register(loop, () -> then(channel.connect(Sockets.address(path)), () -> send(request)));
  }

  /** Moves to {@code loop}, so that a wake-up needs no second thread, and then sends. */
  public void moveTo(EventLoop loop, Handshake reply) {
    if (loop == channel.eventLoop()) {
      send(reply);
    } else {
      then(channel.deregister(), () -> register(loop, () -> send(reply)));
    }
  }

  /**
   * On the loop itself, since Netty logs an error if a loop ends while another thread gives it a
   * socket.
   */
  private void register(EventLoop loop, Runnable next) {
    Runnable there =
        () -> {
          if (loop.isShuttingDown()) {
            abandon();
          } else {
            then(loop.register(channel), next);
          }
        };
    home = loop;
    if (!Loops.offer(loop, there)) {
      abandon();
    }
  }

  private void abandon() {
    if (channel.isOpen()) {
      try {
        Sockets.closeWithoutLoop(channel);
      } catch (IOException e) {
        log.debug("Cannot close an shm socket", e);
      }
      ended();
    }
  }

  private void then(ChannelFuture step, Runnable next) {
    step.addListener(
        done -> {
          if (done.isSuccess()) {
            next.run();
          } else {
            log.debug("An shm socket failed", done.cause());
            close();
          }
        });
  }

  public void send(Handshake message) {
    channel.writeAndFlush(message.encode());
  }

  public void deliverTo(Runnable onWakeUp, BiConsumer<Byte, ByteBuffer> onFrame) {
    this.onWakeUp = onWakeUp;
    this.onFrame = onFrame;
  }

  public void sendFrame(byte kind, ByteBuffer body) {
    channel.writeAndFlush(
        channel
            .alloc()
            .ioBuffer(FRAME_HEADER + body.remaining())
            .writeByte(kind)
            .writeInt(body.remaining())
            .writeBytes(body));
  }

  public void wakePeer() {
    // A socket too full to write to holds wake-ups enough, or a frame, which counts as one.
    if (channel instanceof UnixChannel unix && isOursAndIdle()) {
      try {
        ((Socket) unix.fd()).send(WAKE_UP, 0, 1);
      } catch (IOException e) {
        log.debug("An shm socket ended", e); // Its reading side finds that too.
      }
    } else if (channel.isWritable()) {
      channel.writeAndFlush(channel.alloc().ioBuffer(1).writeByte(0), channel.voidPromise());
    }
  }

  /** Then nobody can close the descriptor meanwhile, and no message is half written. */
  private boolean isOursAndIdle() {
    if (!channel.isRegistered() || !channel.eventLoop().inEventLoop() || !channel.isActive()) {
      return false;
    }
    ChannelOutboundBuffer unsent = channel.unsafe().outboundBuffer();
    return unsent != null && unsent.totalPendingWriteBytes() == 0;
  }

  public void close() {
    EventLoop loop = home;
    // Always queued, so that it cannot overtake the registration.
    Runnable close =
        () -> {
          if (channel.isOpen()) {
            channel.close();
          }
        };
    if (channel.isOpen() && !Loops.offer(loop, close)) {
      // A loop that shuts down misses a socket that arrives late, and with no quiet period it can
      // end without closing any.
      loop.terminationFuture().addListener(ended -> Sockets.closeWithoutLoop(channel));
    }
  }

  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out)
      throws IOException {
    byte kind = in.getByte(in.readerIndex());
    if (kind == REQUEST || kind == REPLY) {
      decodeFrame(in);
    } else if (kind == 0) {
      in.skipBytes(1);
      woken = true;
    } else {
      Handshake message = Handshake.decode(in);
      if (message != null) {
        Loops.offer(control, () -> onMessage.accept(message));
      }
    }
  }

  private void decodeFrame(ByteBuf in) {
    if (in.readableBytes() < FRAME_HEADER) {
      return;
    }
    int length = Objects.checkIndex(in.getInt(in.readerIndex() + 1), FRAME_FIELDS + FRAME_DATA + 1);
    if (in.readableBytes() >= FRAME_HEADER + length) {
      byte kind = in.readByte();
      ByteBuffer body = ByteBuffer.allocate(length);
      in.skipBytes(Integer.BYTES).readBytes(body);
      // While this frame filled the peer's socket, the peer dropped its wake-ups.
      woken = true;
      onFrame.accept(kind, body.clear());
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) throws Exception {
    super.channelReadComplete(context);
    if (woken) {
      woken = false;
      onWakeUp.run();
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    if (cause instanceof IOException) {
      log.debug("An shm socket ended", cause);
    } else {
      log.warn("Closing an shm connection. Do both ends run the same release?", cause);
    }
    context.close();
  }
}
