package io.reactorrdma.simulation;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/** The program at one end of a channel: it does things at random, and checks what it is told. */
final class User extends ChannelInboundHandlerAdapter {
  final int window;
  User peer;
  Channel channel;
  int movesLeft;

  /** Whether both ends announce an orderly close. */
  boolean usesEnd;

  /** Set on a stream that moves: whether its end knows yet that the peer is ours. */
  BooleanSupplier greeted;

  private final World world;
  private final List<User> everyone;
  private final int salt;
  private final int largestWrite;
  private final int closeOdds;

  /** The size of a bulk lane's blocks, or 0. */
  private final int blockBytes;

  /** Buffers that it has read and not released, each with the position of its first byte. */
  private final Map<Long, ByteBuf> kept = new TreeMap<>();

  private final int keepOdds;
  private long written;
  private long flushed;
  private long accepted;
  private long received;
  private int unfinishedWrites;
  private int activations;
  private int ends;
  private Throwable error;
  private boolean reading;
  private boolean closedIt;
  private boolean abortedIt;
  private boolean halfClosedIt;
  private boolean inputEnded;

  User(World world, List<User> everyone, int window, int largestWrite, int blockBytes) {
    this.blockBytes = blockBytes;
    this.world = world;
    this.everyone = everyone;
    this.window = window;
    this.largestWrite = largestWrite;
    salt = world.nextSerial();
    movesLeft = world.oneOf(0, 3, 20, 60);
    closeOdds = world.oneOf(10, 60, 10_000, 10_000);
    keepOdds = world.oneOf(1, 4, 10_000, 10_000);
    everyone.add(this);
    world.addThread(this::wantsToMove, this::moveOnLoop);
  }

  private byte byteAt(long position) {
    return (byte) (1 + (((position + salt) * 0x9E3779B97F4A7C15L) >>> 40) % 255);
  }

  boolean wantsToMove() {
    return movesLeft > 0 && activations > 0;
  }

  private void moveOnLoop() {
    movesLeft--;
    channel.eventLoop().execute(this::move);
  }

  /** Moves from inside a signal, now and then. */
  private void mayMove() {
    if (wantsToMove() && world.oneIn(4)) {
      movesLeft--;
      move();
    }
  }

  private void move() {
    if (world.oneIn(closeOdds)) {
      // As often another's channel as its own, and so from another thread too.
      (world.oneIn(2) ? this : everyone.get(world.random.nextInt(everyone.size())))
          .close(world.oneIn(4));
      return;
    }
    if (greeted != null && world.oneIn(4 * closeOdds) && greeted.getAsBoolean()) {
      flush();
      halfClosedIt = true;
      ((DuplexChannel) channel).shutdownOutput();
      return;
    }
    switch (world.random.nextInt(8)) {
      case 0 -> channel.config().setAutoRead(world.oneIn(2));
      case 1 -> channel.read();
      case 2 -> flush();
      case 3, 4 -> write();
      default -> {
        write();
        flush();
      }
    }
  }

  private void write() {
    if (halfClosedIt) {
      return;
    }
    int size =
        world.random.nextInt(
            1 + (world.oneIn(2) ? largestWrite + blockBytes * world.oneOf(0, 1, 3) : 3));
    ByteBuf buffer = next(size);
    unfinishedWrites++;
    if (greeted != null) {
      writeAndReuse(buffer);
      return;
    }
    channel
        .write(buffer)
        .addListener(
            result -> {
              unfinishedWrites--;
              accepted += result.isSuccess() ? size : 0;
              world.check(
                  accepted - peer.received <= peer.window + (long) world.mostLaneBlocks * blockBytes
                      || peer.closedIt,
                  "a writer got more than a window ahead of its reader");
              world.check(
                  !result.isSuccess() || !world.isBeingRead(buffer),
                  "a write succeeded before the device had read its buffer");
              mayMove();
            });
  }

  /** Netty lets a writer change a buffer once its write has succeeded, so no path may resend it. */
  private void writeAndReuse(ByteBuf buffer) {
    channel
        .write(buffer.retain())
        .addListener(
            result -> {
              unfinishedWrites--;
              if (result.isSuccess()) {
                buffer.setZero(0, buffer.capacity());
              }
              buffer.release();
              mayMove();
            });
  }

  /** Returns the stream's next bytes, in a buffer of any kind. */
  private ByteBuf next(int size) {
    if (size > 1 && world.oneIn(4)) {
      int first = world.random.nextInt(size);
      return channel.alloc().compositeBuffer().addComponents(true, next(first), next(size - first));
    }
    ByteBuf buffer =
        world.oneIn(3)
            ? channel.alloc().heapBuffer(size + 1)
            : channel.alloc().directBuffer(size + 1);
    buffer.writeByte(0);
    for (int i = 0; i < size; i++) {
      buffer.writeByte(byteAt(written++));
    }
    return world.oneIn(2) ? buffer.skipBytes(1) : buffer.slice(1, size);
  }

  private void flush() {
    flushed = closedIt || halfClosedIt ? flushed : written;
    channel.flush();
  }

  void close(boolean abort) {
    if (channel != null && channel.isRegistered()) {
      closedIt = true;
      abortedIt |= abort || activations == 0 || (greeted != null && !greeted.getAsBoolean());
      if (abort) {
        channel.config().setOption(ChannelOption.SO_LINGER, 0);
      }
      channel.close();
    }
  }

  void cancel(ChannelFuture connecting) {
    if (connecting.cancel(false)) {
      closedIt = true;
      abortedIt = true;
    }
  }

  void readAll() {
    if (channel != null) {
      channel.eventLoop().execute(() -> channel.config().setAutoRead(true));
    }
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    channel = context.channel();
    channel.config().setAutoRead(!world.oneIn(3));
    channel
        .config()
        .setRecvByteBufAllocator(
            new FixedRecvByteBufAllocator(1 + (window + blockBytes) / world.oneOf(1, 2, 7)));
    if (channel.parent() != null && world.oneIn(4)) {
      write();
      flush();
    }
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    world.check(++activations == 1, "a channel became active twice");
    mayMove();
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    world.check(!reading, "one read came inside another");
    world.check(activations == 1 && ends == 0, "a read came while the channel was not active");
    ByteBuf buffer = (ByteBuf) message;
    if (greeted != null && !greeted.getAsBoolean() && peer.abortedIt) {
      buffer.release(); // The first few bytes of a greeting could be anyone's.
      return;
    }
    reading = true;
    if (world.oneIn(keepOdds)) {
      kept.put(received, buffer.retainedSlice());
    }
    while (buffer.isReadable()) {
      world.check(
          buffer.readByte() == peer.byteAt(received) && ++received <= peer.written,
          "the bytes received are not a prefix of those sent");
    }
    buffer.release();
    mayMove();
    reading = false;
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof ChannelInputShutdownEvent) {
      world.check(!inputEnded && !reading, "the input ended twice, or inside a read");
      world.check(peer.halfClosedIt || peer.closedIt, "the input ended for no reason");
      world.check(received >= peer.flushed || peer.abortedIt, "the input ended too soon");
      inputEnded = true;
    }
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    mayMove();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    world.check(error == null && ends == 0, "an error came after the end");
    error = cause;
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    world.check(!reading, "the end came inside a read");
    world.check(++ends == activations, "a channel ended twice, or without having begun");
  }

  /** Nothing has gone wrong, and nothing is left to do: so all must have arrived. */
  void checkThatAllHasArrived() {
    if (!closedIt && !peer.abortedIt && (activations > 0 || !peer.closedIt)) {
      world.check(activations == 1, "it stalled while connecting");
      world.check(received >= peer.flushed, "it stalled with flushed bytes undelivered");
      world.check(inputEnded || !peer.halfClosedIt, "a half-close never arrived");
    }
  }

  void checkThatThereWasNoError() {
    boolean peerMayReset =
        peer.abortedIt || (greeted == null && peer.closedIt && peer.received < written);
    if (error != null
        && !(peerMayReset && error.getMessage().startsWith("Connection reset by peer"))) {
      world.found(new AssertionError("a channel failed with no fault", error));
    }
  }

  boolean isOver() {
    return channel == null || channel.closeFuture().isDone();
  }

  void checkTheEnd() {
    kept.forEach(
        (position, buffer) -> {
          for (int i = 0; i < buffer.capacity(); i++) {
            world.check(
                buffer.getByte(i) == peer.byteAt(position + i),
                "a buffer changed after it was delivered");
          }
          buffer.release();
        });
    world.check(isOver() && ends == activations, "a channel never ended");
    world.check(
        !usesEnd
            || (greeted != null && peer.abortedIt)
            || activations == 0
            || closedIt
            || error != null
            || received >= peer.flushed,
        "a stream that was cut short ended without an error");
    world.check(unfinishedWrites == 0, "a write neither succeeded nor failed");
  }

  long received() {
    return received;
  }
}
