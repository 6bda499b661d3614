package fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The bytes that each TCP connection of this host has carried. It asks the kernel, so that the
 * answer does not depend on the library under test.
 */
record TcpTraffic(Map<TcpTraffic.Socket, Long> bytes) {
  record Socket(int localPort, String peer) {}

  private static final Pattern BYTES = Pattern.compile("bytes_(?:sent|received):(\\d+)");

  static TcpTraffic now() throws IOException, InterruptedException {
    Process ss =
        new ProcessBuilder("ss", "-HtinO", "state", "established")
            .redirectErrorStream(true)
            .start();
    String table = new String(ss.getInputStream().readAllBytes(), UTF_8);
    if (ss.waitFor() != 0) {
      throw new IOException("ss failed: " + table);
    }
    Map<Socket, Long> bytes = new HashMap<>();
    for (String line : table.lines().toList()) {
      String[] fields = line.strip().split("\\s+", -1);
      int port = Integer.parseInt(fields[2].substring(fields[2].lastIndexOf(':') + 1));
      bytes.put(
          new Socket(port, fields[3]),
          BYTES.matcher(line).results().mapToLong(each -> Long.parseLong(each.group(1))).sum());
    }
    return new TcpTraffic(bytes);
  }

  /** Returns what the connections that a port has accepted have carried since then. */
  long bytesSince(TcpTraffic then, int port) {
    return bytes.entrySet().stream()
        .filter(socket -> socket.getKey().localPort() == port)
        .mapToLong(socket -> socket.getValue() - then.bytes.getOrDefault(socket.getKey(), 0L))
        .sum();
  }
}
