package io.reactorrdma.connection.internal.cards;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.netty.util.NetUtil;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.internal.Card;
import java.net.InetAddress;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CardsTest {
  private static InetAddress ip(String text) {
    return NetUtil.createInetAddressFromIpAddressString(text);
  }

  private static Card card(String name, String address, int prefix, int node) {
    return new Card(name, ip(address), prefix, node);
  }

  private static List<String> routes(List<Card> own, String... peers) {
    return Cards.routes(own, Stream.of(peers).map(CardsTest::ip).toList()).stream()
        .map(route -> route.local().device() + " " + NetUtil.toAddressString(route.remote()))
        .toList();
  }

  @ParameterizedTest
  @CsvSource({
    "10.1.2.3, 24, 10.1.2.255, true",
    "10.1.2.3, 24, 10.1.3.3, false",
    "10.1.2.3, 23, 10.1.3.3, true",
    "10.1.2.2, 31, 10.1.2.3, true",
    "10.1.2.2, 32, 10.1.2.3, false",
    "10.1.2.2, 32, 10.1.2.2, true",
    "10.1.2.130, 25, 10.1.2.2, false",
    "2001:db8::1, 64, 2001:db8::2, true",
    "2001:db8::1, 8, 32.1.13.184, false"
  })
  void aSubnetIsDecidedBitByBit(String own, int prefix, String other, boolean shared) {
    assertThat(card("a", own, prefix, -1).sharesSubnetWith(ip(other))).isEqualTo(shared);
  }

  @Test
  void connectionsTakeTurnsAtTheCardsOfTheirLoopsNodeAndTheRestFollow() {
    List<Card> cards =
        List.of(
            card("a", "10.0.0.1", 24, 0),
            card("b", "10.0.1.1", 24, 0),
            card("c", "10.0.2.1", 24, 1),
            card("d", "10.0.3.1", 24, 1),
            card("c", "2001:db8::1", 64, 1));

    assertThat(IntStream.range(0, 3).mapToObj(turn -> names(Cards.ordered(cards, 1, turn))))
        .containsExactly("ccdab", "dccba", "ccdab");
    assertThat(IntStream.range(0, 4).mapToObj(turn -> names(Cards.ordered(cards, -1, turn))))
        .containsExactly("abccd", "bccda", "ccdab", "dabcc");
  }

  private static String names(List<Card> cards) {
    return cards.stream().map(Card::device).collect(joining());
  }

  @Test
  void onlyAddressesWithNoPartnerInTheirSubnetAreTriedThroughARouter() {
    List<Card> own =
        List.of(
            card("a", "10.0.0.1", 31, -1),
            card("b", "10.0.1.1", 31, -1),
            card("c", "10.0.2.1", 24, -1));

    assertThat(routes(own, "10.9.0.1", "10.9.1.1", "10.0.2.2"))
        .containsExactly("c 10.0.2.2", "a 10.9.0.1", "b 10.9.1.1", "a 10.9.1.1", "b 10.9.0.1");
    assertThat(routes(own, "2001:db8::2")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "all | true | true",
        "mlx5_1 | true | false",
        "' mlx5_10 , mlx5_1' | true | true",
        "^mlx5_1 | false | true",
        "' ^ mlx5_1,mlx5_10' | false | false"
      })
  void theSettingNamesCardsToUseOrToLeaveOut(String setting, boolean one, boolean ten) {
    String kept = RdmaSettings.defaults().withCards(setting).cards();

    assertThat(CardChoice.allows(kept, "mlx5_1")).isEqualTo(one);
    assertThat(CardChoice.allows(kept, "mlx5_10")).isEqualTo(ten);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "^", "a,,b", "a,^b", "mlx5_0:1", "a b", "^all", "all,a", "mlx5_*"})
  void aMalformedSettingIsRefusedWithAnExample(String setting) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> RdmaSettings.defaults().withCards(setting))
        .withMessageContainingAll("'mlx5_0,mlx5_1'", "not '" + setting + "'");
  }
}
