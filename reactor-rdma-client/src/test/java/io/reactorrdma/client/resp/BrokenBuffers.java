package io.reactorrdma.client.resp;

import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.buffer.UnpooledHeapByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import reactor.netty.Connection;

/** Gives a connection's codec buffers that run {@code mayThrow} when it uses them. */
final class BrokenBuffers {
  private BrokenBuffers() {}

  static void install(Connection connection, boolean encoder, Runnable mayThrow) {
    if (encoder) {
      connection.channel().config().setAllocator(allocator(mayThrow));
      return;
    }
    connection.addHandlerFirst(
        new ChannelInboundHandlerAdapter() {
          @Override
          public void channelRead(ChannelHandlerContext context, Object message) {
            ByteBuf bytes = (ByteBuf) message;
            context.fireChannelRead(unreadable(bytes.readableBytes(), mayThrow).writeBytes(bytes));
            bytes.release();
          }
        });
  }

  private static ByteBuf unreadable(int size, Runnable mayThrow) {
    return new UnpooledHeapByteBuf(UnpooledByteBufAllocator.DEFAULT, size, size) {
      @Override
      public int readerIndex() {
        mayThrow.run();
        return super.readerIndex();
      }
    };
  }

  private static ByteBufAllocator allocator(Runnable mayThrow) {
    return new AbstractByteBufAllocator() {
      @Override
      protected ByteBuf newHeapBuffer(int initialCapacity, int maxCapacity) {
        return newDirectBuffer(initialCapacity, maxCapacity);
      }

      @Override
      protected ByteBuf newDirectBuffer(int initialCapacity, int maxCapacity) {
        mayThrow.run();
        return Unpooled.directBuffer(initialCapacity, maxCapacity);
      }

      @Override
      public boolean isDirectBufferPooled() {
        return false;
      }
    };
  }
}
