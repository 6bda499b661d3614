package io.reactorrdma.cli.client;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.ReplyDecoder;
import io.reactorrdma.resp.internal.RespEncoder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import reactor.netty.Connection;

/**
 * A connection that one person has to themselves. Unlike {@code RespClient}, it may be put in any
 * state (SELECT, MULTI, SUBSCRIBE), so it never reconnects. Owned by the main thread; it blocks.
 */
final class Conversation implements AutoCloseable {
  private static final int READ_AHEAD = 32;
  private static final int CLOSE_WAIT_MS = 1000;

  private final Connection connection;
  private final ReplyDecoder decoder = new ReplyDecoder();
  private final Iterator<RespValue> replies;

  Conversation(Connection connection) {
    this.connection = connection;
    this.replies =
        connection
            .inbound()
            .receive()
            .map(this::decode)
            .concatMapIterable(values -> values, READ_AHEAD)
            .toIterable(READ_AHEAD)
            .iterator();
  }

  /**
   * Starts to send a command. If that fails, {@link #read} gives the server's reason, or says so.
   */
  void send(byte[][] words) {
    ByteArrayOutputStream wire = new ByteArrayOutputStream();
    RespEncoder encoder = new RespEncoder((bytes, length, lasting) -> wire.write(bytes, 0, length));
    encoder.writeCommand(words);
    encoder.finish();
    connection.channel().writeAndFlush(Unpooled.wrappedBuffer(wire.toByteArray()));
  }

  RespValue read() throws IOException {
    if (!replies.hasNext()) {
      throw new IOException("The server closed the connection");
    }
    return replies.next();
  }

  @Override
  public void close() {
    connection.channel().close().awaitUninterruptibly(CLOSE_WAIT_MS);
  }

  /** Runs on the event loop. */
  private List<RespValue> decode(ByteBuf bytes) {
    List<RespValue> values = new ArrayList<>();
    for (RespValue value; (value = decoder.decode(bytes)) != null; ) {
      values.add(value);
    }
    return values;
  }
}
