package io.reactorrdma.client.lettuce;

import static java.net.InetSocketAddress.createUnresolved;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AddressTableTest {
  private final AddressTable table =
      new AddressTable(
          Map.of("Node:1", "rdma:2", "node", "other", "[2001:db8:0::1]:5", "[2001:db8::2]:6"));

  @Test
  void anEntryWithAPortWinsOverOneForTheHost() {
    assertThat(table.apply(createUnresolved("node", 1))).isEqualTo(createUnresolved("rdma", 2));
    assertThat(table.apply(createUnresolved("node", 9))).isEqualTo(createUnresolved("other", 9));
  }

  @Test
  void anAddressWithNoEntryIsKept() {
    assertThat(table.apply(createUnresolved("else", 1))).isEqualTo(createUnresolved("else", 1));
  }

  @Test
  void ipv6MatchesHoweverItIsSpelt() {
    assertThat(table.apply(createUnresolved("2001:DB8::1", 5)))
        .isEqualTo(createUnresolved("2001:db8::2", 6));
  }

  @Test
  void theAddressToDialKeepsItsScope() {
    assertThat(new AddressTable(Map.of("a", "fe80::1%eth0")).apply(createUnresolved("a", 5)))
        .isEqualTo(createUnresolved("fe80::1%eth0", 5));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "a:", "a:0", "a:65536", "a:b", "redis://a", "[a]:1", "a b"})
  void aBadAddressIsNamed(String bad) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new AddressTable(Map.of(bad, "a:1")))
        .withMessageContaining("'" + bad + "' is not an address");
  }

  @Test
  void aPortOnOneSideOnlyIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new AddressTable(Map.of("a", "b:1")))
        .withMessageContaining("both sides");
  }
}
