package io.reactorrdma.cli.client;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.reactorrdma.cli.common.ArgumentBytes;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.ReplyDecoder;
import io.reactorrdma.resp.internal.RespEncoder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import reactor.netty.Connection;

/**
 * A connection that one person has to themselves. Unlike {@code RespClient}, it may be put in any
 * state (SELECT, MULTI, SUBSCRIBE), so it never reconnects. Owned by the main thread, though
 * another may call {@link #transfer} and {@link #close}; it blocks.
 */
final class Conversation implements AutoCloseable {
  private static final int READ_AHEAD = 32;
  private static final int CLOSE_WAIT_MS = 1000;

  private final Connection connection;
  private final ReplyDecoder decoder = new ReplyDecoder();
  private final Iterator<RespValue> replies;
  private final String fixForSilence;
  private boolean answered;

  /** {@code fixForSilence} is the advice for a connection that ends before its first reply. */
  Conversation(Connection connection, String fixForSilence) {
    this.fixForSilence = fixForSilence;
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
    liveChannel()
        .ifPresent(channel -> channel.writeAndFlush(Unpooled.wrappedBuffer(wire.toByteArray())));
  }

  /** Sends bytes as they are, and waits until the transport has taken them. False if it cannot. */
  boolean transfer(byte[] bytes) throws InterruptedException {
    Channel channel = liveChannel().orElse(null);
    return channel != null
        && channel.writeAndFlush(Unpooled.wrappedBuffer(bytes)).await().isSuccess();
  }

  RespValue read() throws IOException {
    String fix = answered ? "" : " (" + fixForSilence + ")";
    try {
      if (!replies.hasNext()) {
        throw new IOException("The server closed the connection" + fix);
      }
    } catch (RuntimeException e) {
      throw new IOException(Doctor.describe(e) + fix);
    }
    answered = true;
    return replies.next();
  }

  /** Sends a command that has one reply, and returns that. */
  RespValue call(String... words) throws IOException {
    send(Stream.of(words).map(ArgumentBytes::of).toArray(byte[][]::new));
    return read();
  }

  /** Like {@link #call}, but throws if the reply is an error. */
  RespValue require(String... words) throws IOException {
    RespValue reply = call(words);
    if (reply.isError()) {
      throw new IOException(words[0] + " failed: " + reply.asString());
    }
    return reply;
  }

  @Override
  public void close() {
    liveChannel().ifPresent(channel -> channel.close().awaitUninterruptibly(CLOSE_WAIT_MS));
  }

  /** Once the connection has ended, Reactor Netty gives a stand-in that throws when it is used. */
  private Optional<Channel> liveChannel() {
    return Optional.of(connection.channel()).filter(Channel::isActive);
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
