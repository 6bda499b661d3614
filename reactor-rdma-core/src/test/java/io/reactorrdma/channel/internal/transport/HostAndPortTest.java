package io.reactorrdma.channel.internal.transport;

import static io.reactorrdma.channel.internal.transport.HostAndPort.withHost;
import static io.reactorrdma.channel.internal.transport.HostAndPort.withPort;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;

class HostAndPortTest {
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
