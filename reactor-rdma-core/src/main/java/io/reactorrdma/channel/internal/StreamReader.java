package io.reactorrdma.channel.internal;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.RecvByteBufAllocator;
import java.util.function.BooleanSupplier;

/** Delivers a stream's bytes to the pipeline, as far as there is demand. Owned by the loop. */
@SuppressWarnings("deprecation") // RecvByteBufAllocator.Handle is what Netty hands to transports.
final class StreamReader {
  private final Channel channel;
  private final StreamProtocol protocol;
  private final BooleanSupplier takeDemand;
  private boolean reading;

  /** {@code takeDemand} returns whether a read was asked for, and uses that request up. */
  StreamReader(Channel channel, StreamProtocol protocol, BooleanSupplier takeDemand) {
    this.channel = channel;
    this.protocol = protocol;
    this.takeDemand = takeDemand;
  }

  /** Reads while there is demand, or all that is left if {@code last}. Calls never nest. */
  void read(boolean last) {
    if (reading) {
      return;
    }
    reading = true;
    try {
      while (protocol.readable() > 0 && channel.isActive() && (takeDemand.getAsBoolean() || last)) {
        readBurst();
      }
    } finally {
      reading = false;
    }
  }

  private void readBurst() {
    ChannelConfig config = channel.config();
    ChannelPipeline pipeline = channel.pipeline();
    RecvByteBufAllocator.Handle sizes = channel.unsafe().recvBufAllocHandle();
    sizes.reset(config);
    do {
      ByteBuf buffer = sizes.allocate(config.getAllocator());
      int bytes = Math.min(buffer.writableBytes(), protocol.readable());
      sizes.attemptedBytesRead(buffer.writableBytes());
      protocol.read(buffer, bytes);
      sizes.lastBytesRead(bytes);
      sizes.incMessagesRead(1);
      // If that emptied the window, the peer can refill it while the handlers work.
      protocol.post();
      // As on a socket, a read asked for during a burst is satisfied by the burst's next buffer.
      boolean unused = takeDemand.getAsBoolean();
      pipeline.fireChannelRead(buffer);
    } while (protocol.readable() > 0 && channel.isActive() && sizes.continueReading());
    sizes.readComplete();
    pipeline.fireChannelReadComplete();
  }
}
