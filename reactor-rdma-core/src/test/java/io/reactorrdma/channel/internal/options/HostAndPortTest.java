package io.reactorrdma.channel.internal.options;

import static io.reactorrdma.channel.internal.options.HostAndPort.withHost;
import static io.reactorrdma.channel.internal.options.HostAndPort.withPort;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class HostAndPortTest {
  private static String anyHost(Random random) {
    byte[] ip = new byte[random.nextBoolean() ? 4 : 16];
    for (int i = 0; i < ip.length; i += 2) {
      ip[i] = (byte) (random.nextBoolean() ? 0 : random.nextInt());
    }
    return switch (random.nextInt(4)) {
      case 0 -> "Node_" + random.nextInt(99) + ".rack-a";
      case 1 -> "fe80::" + Integer.toHexString(random.nextInt(65536)) + "%eth0." + ip.length;
      default -> NetUtil.bytesToIpAddress(ip);
    };
  }

  @Test
  void whatIsWrittenIsReadBack() {
    Random random = new Random(1);
    for (int i = 0; i < 5000; i++) {
      String host = anyHost(random);
      int port = 1 + random.nextInt(65535);
      String written = host.contains(":") ? "[" + host + "]" : host;

      assertThat(HostAndPort.parse(" " + written + ":" + port))
          .isEqualTo(InetSocketAddress.createUnresolved(host, port));
      for (String alone : List.of(host, written)) {
        assertThat(HostAndPort.parseWithOptionalPort(alone))
            .isEqualTo(InetSocketAddress.createUnresolved(host, HostAndPort.NO_PORT));
        assertThatThrownBy(() -> HostAndPort.parse(alone)).hasMessageContaining("host:port");
      }
    }
  }

  @Test
  void anyTextIsReadWholeOrRefusedByName() {
    List<String> pieces =
        List.of("a", "1", "65536", ":", ":", ":7", "::", "[", "]", "[::1]", "%", "/", ".", "fe80");
    Random random = new Random(2);
    int read = 0;
    for (int i = 0; i < 20_000; i++) {
      String text =
          random.ints(random.nextInt(6), 0, pieces.size()).mapToObj(pieces::get).collect(joining());
      InetSocketAddress address;
      try {
        address = HostAndPort.parse(text);
      } catch (IllegalArgumentException refusal) {
        assertThat(refusal).hasMessageStartingWith("'" + text + "' is not an address");
        continue;
      }
      String host = address.getHostString();
      assertThat((host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort())
          .isEqualTo(text);
      read++;
    }
    assertThat(read).isGreaterThan(100);
  }

  @Test
  void aScopeIsKeptInEitherOrder() {
    assertThat(withPort(withHost(null, "fe80::77%7"), 80).get())
        .hasToString("/[fe80:0:0:0:0:0:0:77%7]:80");
    assertThat(withHost(withPort(null, 80), "[fe80::77%7]").get())
        .hasToString("/[fe80:0:0:0:0:0:0:77%7]:80");
  }

  @Test
  void aNameIsNotLookedUp() {
    assertThat(withPort(withHost(null, "localhost"), 80).get())
        .isEqualTo(InetSocketAddress.createUnresolved("localhost", 80));
  }

  @Test
  void aScopeThatIsNoInterfaceIsNamed() {
    assertThatThrownBy(() -> withHost(null, "fe80::77%absent0"))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("fe80::77%absent0", "ip -6 address");
  }
}
