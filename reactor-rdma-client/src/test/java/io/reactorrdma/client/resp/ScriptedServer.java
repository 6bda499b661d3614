package io.reactorrdma.client.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.Unpooled;
import io.reactorrdma.resp.internal.RequestDecoder;
import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.stream.Collectors;
import reactor.netty.tcp.TcpClient;

/** A server whose every step the test takes by hand, one connection at a time. */
final class ScriptedServer implements AutoCloseable {
  private static final int PATIENCE_MS = (int) Machine.PATIENCE.toMillis();

  private final ServerSocket listener = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());
  private Socket socket = new Socket();

  ScriptedServer() throws IOException {
    listener.setSoTimeout(PATIENCE_MS);
  }

  TcpClient transport() {
    return TcpClient.newConnection().host("127.0.0.1").port(listener.getLocalPort());
  }

  /** Drops the current connection, takes the next, and returns its first command. */
  String accept() throws IOException {
    hangUp();
    socket = listener.accept();
    socket.setSoTimeout(PATIENCE_MS);
    socket.setTcpNoDelay(true);
    return read();
  }

  /** As {@link #accept}, and answers the HELLO. */
  String greet() throws IOException {
    String hello = accept();
    write("%1\r\n+proto\r\n:3\r\n");
    return hello;
  }

  /** Returns the words of the next command, or null if the client has closed the connection. */
  String read() throws IOException {
    RequestDecoder decoder = new RequestDecoder(1 << 20);
    for (int b; (b = socket.getInputStream().read()) >= 0; ) {
      byte[][] words = decoder.decode(Unpooled.wrappedBuffer(new byte[] {(byte) b}), true);
      if (words != null) {
        return Arrays.stream(words)
            .map(w -> new String(w, ISO_8859_1))
            .collect(Collectors.joining(" "));
      }
    }
    return null;
  }

  /** Reads a command, sends {@code wire}, and returns the command. */
  String answer(String wire) throws IOException {
    String command = read();
    write(wire);
    return command;
  }

  void write(String wire) throws IOException {
    socket.getOutputStream().write(wire.getBytes(ISO_8859_1));
  }

  void hangUp() throws IOException {
    socket.close();
  }

  @Override
  public void close() throws IOException {
    hangUp();
    listener.close();
  }
}
