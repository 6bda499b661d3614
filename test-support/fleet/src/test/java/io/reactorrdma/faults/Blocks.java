package io.reactorrdma.faults;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.CorruptedFrameException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.CRC32C;

/**
 * One end of a stream of numbered, checksummed blocks. The client keeps a few in flight and closes
 * after the last; the server answers each with one of its own. Both report how the stream ended.
 *
 * <pre>length u32 | number u32 | CRC-32C u32 | that many random bytes</pre>
 */
final class Blocks extends ByteToMessageDecoder {
  /** How many blocks this process has checked. */
  static final AtomicLong CHECKED = new AtomicLong();

  private static final int HEADER = 12;
  private static final int LONGEST = 48 * 1024;
  private static final int IN_FLIGHT = 6;
  private static final byte[] NOISE = new byte[2 * LONGEST];

  static {
    new Random(1).nextBytes(NOISE);
  }

  private final Random random = new Random(2);
  private final String name;
  private final boolean client;
  private final int total;
  private int sent;
  private int received;
  private Throwable failure;

  private Blocks(String name, boolean client, int total) {
    this.name = name;
    this.client = client;
    this.total = total;
  }

  /** With a total of 0 it stays open, and says nothing. */
  static Blocks client(String name, int total) {
    return new Blocks(name + " client", true, total);
  }

  static Blocks server(String name) {
    return new Blocks(name + " server", false, Integer.MAX_VALUE);
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    for (int i = 0; client && i < IN_FLIGHT; i++) {
      sendNext(context);
    }
  }

  private void sendNext(ChannelHandlerContext context) {
    if (sent == total) {
      return;
    }
    int length = 1 + random.nextInt(random.nextBoolean() ? 200 : LONGEST);
    int from = random.nextInt(LONGEST);
    CRC32C sum = new CRC32C();
    sum.update(NOISE, from, length);
    ByteBuf block = context.alloc().buffer(HEADER + length);
    block.writeInt(length).writeInt(sent++).writeInt((int) sum.getValue());
    context.writeAndFlush(block.writeBytes(NOISE, from, length));
  }

  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
    if (in.readableBytes() < HEADER || in.readableBytes() < HEADER + in.getInt(in.readerIndex())) {
      return;
    }
    int length = in.readInt();
    int number = in.readInt();
    int expected = in.readInt();
    CRC32C sum = new CRC32C();
    sum.update(in.readSlice(length).nioBuffer());
    if (number != received || (int) sum.getValue() != expected) {
      throw new CorruptedFrameException(Node.WRONG + " block " + received);
    }
    CHECKED.incrementAndGet();
    if (++received == total) {
      context.close();
    } else {
      sendNext(context);
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    failure = failure == null ? cause : failure;
    context.close();
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) throws Exception {
    super.channelInactive(context);
    Node.ended(name, failure == null ? "closed after " + received + " blocks" : "lost, " + failure);
  }
}
