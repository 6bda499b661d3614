package io.reactorrdma.server.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.ReplyDecoder;
import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;

/** A blocking TCP client that sends exactly the bytes it is given. */
public final class Peer implements AutoCloseable {
  private final Socket socket;
  private final ReplyDecoder decoder = new ReplyDecoder();
  private final ByteBuf received = Unpooled.wrappedBuffer(new byte[65_536]).clear();

  public Peer(int port) {
    try {
      socket = new Socket(InetAddress.getLoopbackAddress(), port);
      socket.setTcpNoDelay(true);
      socket.setSoTimeout((int) Machine.PATIENCE.toMillis());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns words as a RESP array. */
  public static String command(String... words) {
    StringBuilder wire = new StringBuilder("*" + words.length + "\r\n");
    for (String word : words) {
      wire.append('$').append(word.length()).append("\r\n").append(word).append("\r\n");
    }
    return wire.toString();
  }

  /** Sends one byte for each character. */
  public Peer send(String wire) {
    try {
      socket.getOutputStream().write(wire.getBytes(ISO_8859_1));
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Sends an inline command, and returns the next value. */
  public RespValue call(String line) {
    return send(line + "\r\n").read();
  }

  /** Returns the next value, or null if the server has closed the connection. */
  public RespValue read() {
    try {
      RespValue value;
      while ((value = decoder.decode(received)) == null) {
        int count = socket.getInputStream().read(received.array());
        if (count < 0) {
          return null;
        }
        received.setIndex(0, count);
      }
      return value;
    } catch (SocketException reset) {
      return null;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Reads until the server closes the connection, and returns how many values came. */
  public int readToEnd() {
    int count = 0;
    while (read() != null) {
      count++;
    }
    return count;
  }

  /** Returns a numeric field of INFO. */
  public long info(String field) {
    String line =
        call("INFO")
            .asString()
            .lines()
            .filter(l -> l.startsWith(field + ":"))
            .findAny()
            .orElseThrow();
    return Long.parseLong(line.substring(field.length() + 1));
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
