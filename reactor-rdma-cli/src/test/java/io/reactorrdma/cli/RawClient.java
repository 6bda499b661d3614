package io.reactorrdma.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.reactorrdma.testing.Machine;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.List;

/** A TCP connection on which a test writes and reads bytes, one for each character. */
public final class RawClient implements AutoCloseable {
  private final Socket socket;
  private final BufferedReader reader;

  public RawClient(ServerProcess server) throws IOException {
    socket = new Socket(InetAddress.getLoopbackAddress(), server.port());
    socket.setSoTimeout((int) Machine.PATIENCE.toMillis());
    reader = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
  }

  public static String command(List<String> words) {
    StringBuilder wire = new StringBuilder("*" + words.size() + "\r\n");
    words.forEach(word -> wire.append("$" + word.length() + "\r\n" + word + "\r\n"));
    return wire.toString();
  }

  /** Sends bytes on a new connection, and returns all that comes back before the server closes. */
  public static String exchange(ServerProcess server, String wire) throws IOException {
    try (RawClient client = new RawClient(server)) {
      client.send(wire);
      return client.readToEnd();
    }
  }

  /** Returns false if the server has closed the connection. */
  public boolean send(String wire) throws IOException {
    try {
      socket.getOutputStream().write(wire.getBytes(ISO_8859_1));
      return true;
    } catch (SocketException closed) {
      return false;
    }
  }

  /** Sends an inline command, and returns the first line of the reply. */
  public String call(String line) throws IOException {
    send(line + "\r\n");
    return reader.readLine();
  }

  public void endOutput() throws IOException {
    socket.shutdownOutput();
  }

  public String readToEnd() throws IOException {
    StringWriter received = new StringWriter();
    try {
      reader.transferTo(received);
      return received.toString();
    } catch (SocketException reset) {
      return received.toString();
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
