package io.reactorrdma.resp.internal;

import static io.reactorrdma.resp.RespValue.array;
import static io.reactorrdma.resp.RespValue.bulk;
import static io.reactorrdma.resp.RespValue.error;
import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.resp.RespValue.nil;
import static io.reactorrdma.resp.RespValue.push;
import static io.reactorrdma.resp.RespValue.simple;
import static io.reactorrdma.resp.RespVersion.RESP2;
import static io.reactorrdma.resp.RespVersion.RESP3;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.InstanceOfAssertFactories.THROWABLE;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.reactorrdma.resp.RespValue;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReplyCodecTest {
  private static final RespValue.MapValue PAIR =
      new RespValue.MapValue(List.of(Map.entry(simple("k"), integer(1))));

  /** Each value, with its form in RESP3 and in RESP2. */
  static Stream<Arguments> everyType() {
    return Stream.of(
        arguments(simple("OK"), "+OK\r\n", "+OK\r\n"),
        arguments(error("ERR no"), "-ERR no\r\n", "-ERR no\r\n"),
        arguments(
            integer(Long.MIN_VALUE), ":-9223372036854775808\r\n", ":-9223372036854775808\r\n"),
        arguments(bulk(">2\r\n"), "$4\r\n>2\r\n\r\n", "$4\r\n>2\r\n\r\n"),
        arguments(bulk(""), "$0\r\n\r\n", "$0\r\n\r\n"),
        arguments(nil(), "_\r\n", "$-1\r\n"),
        arguments(new RespValue.Bool(true), "#t\r\n", ":1\r\n"),
        arguments(new RespValue.Real(1.5), ",1.5\r\n", "$3\r\n1.5\r\n"),
        arguments(new RespValue.Real(3), ",3\r\n", "$1\r\n3\r\n"),
        arguments(new RespValue.Real(Double.NEGATIVE_INFINITY), ",-inf\r\n", "$4\r\n-inf\r\n"),
        arguments(new RespValue.Real(Double.NaN), ",nan\r\n", "$3\r\nnan\r\n"),
        arguments(new RespValue.BigNumber("-12"), "(-12\r\n", "$3\r\n-12\r\n"),
        arguments(new RespValue.BulkError("E a\nb"), "!5\r\nE a\nb\r\n", "-E a b\r\n"),
        arguments(verbatim("hi"), "=6\r\ntxt:hi\r\n", "$2\r\nhi\r\n"),
        arguments(array(), "*0\r\n", "*0\r\n"),
        arguments(array(array(nil())), "*1\r\n*1\r\n_\r\n", "*1\r\n*1\r\n$-1\r\n"),
        arguments(new RespValue.SetValue(List.of(integer(0))), "~1\r\n:0\r\n", "*1\r\n:0\r\n"),
        arguments(push(simple("p")), ">1\r\n+p\r\n", "*1\r\n+p\r\n"),
        arguments(PAIR, "%1\r\n+k\r\n:1\r\n", "*2\r\n+k\r\n:1\r\n"),
        arguments(
            new RespValue.Attributed(PAIR, integer(7)), "|1\r\n+k\r\n:1\r\n:7\r\n", ":7\r\n"));
  }

  @ParameterizedTest
  @MethodSource("everyType")
  void everyTypeHasItsFormInBothVersions(RespValue value, String resp3, String resp2) {
    assertThat(Codec.encode(value, RESP3)).isEqualTo(resp3);
    assertThat(Codec.encode(value, RESP2)).isEqualTo(resp2);
    assertThat(Codec.replies(resp3)).containsExactly(value);
  }

  @Test
  void seededRepliesMadeOfTypeMarkersSurviveASplitAtEveryByte() {
    for (int seed = 0; seed < 200; seed++) {
      Random random = new Random(seed);
      List<RespValue> values = Stream.generate(() -> anyValue(random, 3)).limit(4).toList();
      byte[] wire =
          Codec.bytes(
              values.stream().map(v -> Codec.encode(v, RESP3)).collect(Collectors.joining()));
      for (int cut = 0; cut <= wire.length; cut++) {
        assertThat(Codec.replies(wire, cut, wire.length)).as("seed %d", seed).isEqualTo(values);
      }
      assertThat(Codec.replies(wire, 1, 1)).as("seed %d", seed).isEqualTo(values);
    }
  }

  @Test
  void streamedStringsAndAggregatesAreReadAtEverySplit() {
    byte[] wire =
        Codec.bytes(
            "*?\r\n$?\r\n;2\r\nab\r\n;1\r\nc\r\n;0\r\n%?\r\n+k\r\n:+1\r\n.\r\n*-1\r\n.\r\n");
    for (int cut = 0; cut <= wire.length; cut++) {
      assertThat(Codec.replies(wire, cut, wire.length))
          .containsExactly(array(bulk("abc"), PAIR, nil()));
    }
  }

  @Test
  void stringsAroundTheEncodersBufferSizesKeepTheirPlace() {
    for (int size : new int[] {16_383, 16_384, 16_385, 32_767, 32_768, 32_769, 1 << 20}) {
      RespValue value =
          array(bulk("x".repeat(size)), simple("é".repeat(size / 4)), bulk(new byte[size]));
      assertThat(Codec.replies(Codec.bytes(Codec.encode(value, RESP3)), 7, 4099))
          .containsExactly(value);
    }
  }

  @Test
  void aLineBreakInAStatusOrErrorCannotForgeAReply() {
    assertThat(Codec.replies(Codec.encode(array(simple("a\r\n+b"), error("é\r\n:1")), RESP2)))
        .containsExactly(array(simple("a  +b"), error("é  :1")));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "HTTP/1.1 400\r\n",
        "+a\n",
        "\r\n",
        ":1x\r\n",
        ":9223372036854775808\r\n",
        "$-2\r\n",
        "$1\r\nabc",
        "#x\r\n",
        "_x\r\n",
        ",1d\r\n",
        "(1.5\r\n",
        "=3\r\ntxt\r\n",
        "%-1\r\n",
        ".\r\n",
        "*1\r\n.\r\n",
        "%?\r\n:1\r\n.\r\n",
        ";1\r\n",
        "$?\r\n:1\r\n",
        "*4294967296\r\n"
      })
  void malformedRepliesAreProtocolErrors(String wire) {
    assertThat(Codec.replies(wire)).singleElement().asString().startsWith("Protocol error: ");
  }

  @ParameterizedTest
  @ValueSource(strings = {"*1\r\n", "%1\r\n", "|0\r\n", "*?\r\n", "*4294967295\r\n"})
  void aHundredThousandNestedHeadersEndInAClearError(String header) {
    assertThat(Codec.replies(header.repeat(100_000)))
        .first(THROWABLE)
        .hasMessage("a reply is nested over 1024 deep");
  }

  @Test
  void seededRepliesPastTheLimitAreSkippedToTheirLastByte() {
    String streamed =
        "*?\r\n$?\r\n;2\r\n.\r\r\n;1\r\nc\r\n;0\r\n%?\r\n+k\r\n*2\r\n~?\r\n.\r\n:1\r\n.\r\n*-1\r\n.\r\n";
    int skipped = 0;
    for (int seed = 0; seed < 3000; seed++) {
      Random random = new Random(seed);
      String inner = random.nextBoolean() ? streamed : Codec.encode(anyValue(random, 4), RESP3);
      String reply = "*3\r\n" + Codec.encode(anyValue(random, 3), RESP3) + inner + "$-1\r\n";
      byte[] wire = Codec.bytes(reply + ":7\r\n" + reply + ":8\r\n");
      int limit = 60 + random.nextInt(900);

      List<Object> read =
          Codec.replies(wire, random.nextInt(wire.length), 1 + random.nextInt(9), limit);

      Object first = read.get(0);
      assertThat(read).as("seed %d", seed).hasSize(4).endsWith(integer(8));
      assertThat(read.get(1)).as("seed %d", seed).isEqualTo(integer(7));
      if (first instanceof OversizedReply) {
        skipped++;
      } else {
        assertThat(first).as("seed %d", seed).isEqualTo(Codec.replies(reply).get(0));
      }
    }
    assertThat(skipped).isBetween(1000, 2900);
  }

  @Test
  void aSkippedPushKeepsItsFirstTwoElementsAndNoOtherByte() {
    String large = "x".repeat(2 << 20);
    for (String rest : List.of("$" + large.length() + "\r\n" + large, "-" + large)) {
      byte[] wire = Codec.bytes("|1\r\n_\r\n_\r\n>3\r\n+kind\r\n:5\r\n" + rest + "\r\n:7\r\n");
      List<Object> read = Codec.replies(wire, 100, 4096, 1 << 20);

      assertThat(read).hasSize(2).endsWith(integer(7));
      assertThat(((OversizedReply) read.get(0)).head()).isEqualTo(push(simple("kind"), integer(5)));
    }
    assertThat(Codec.replies("$2147483647\r\n")).first(THROWABLE).hasMessageContaining("2 GiB");
  }

  @Test
  void memoryFollowsTheBytesThatArrivedAndCopyingIsLinear() {
    assertThat(Allocation.during(() -> Codec.replies("*4294967295\r\n$1000000000\r\nabc")))
        .isLessThan(20_000);
    byte[] chunks = Codec.bytes("$?\r\n" + ";8\r\n12345678\r\n".repeat(50_000) + ";0\r\n");
    assertThat(Allocation.during(() -> Codec.replies(chunks, 1, 4096)))
        .isLessThan(10L * chunks.length);
  }

  @Test
  void accessorsReadBothVersionsAlike() {
    RespValue value = RespValue.map(Map.of("n", new RespValue.Real(2)));
    RespValue downgraded = (RespValue) Codec.replies(Codec.encode(value, RESP2)).get(0);
    for (RespValue form : List.of(value, downgraded, new RespValue.Attributed(PAIR, value))) {
      assertThat(form.asMap().get("n").asDouble()).isEqualTo(2);
      assertThat(form.asList().get(1).asLong()).isEqualTo(2);
      assertThatIllegalStateException()
          .isThrownBy(form::asString)
          .withMessageContaining("a string");
    }
  }

  private static RespValue verbatim(String text) {
    return new RespValue.Verbatim("txt", (RespValue.BulkString) bulk(text));
  }

  private static RespValue anyValue(Random random, int depth) {
    String markers = "+-:$*_#,(!=%~>|;.?\r\n01";
    StringBuilder text = new StringBuilder();
    random
        .ints(random.nextInt(12), 0, markers.length())
        .forEach(i -> text.append(markers.charAt(i)));
    List<RespValue> children =
        Stream.generate(() -> anyValue(random, depth - 1))
            .limit(depth == 0 ? 0 : random.nextInt(3))
            .toList();
    return switch (random.nextInt(14)) {
      case 0 -> simple(text.toString().replaceAll("[\r\n]", ""));
      case 1 -> new RespValue.BulkError(text.toString());
      case 2 -> integer(random.nextLong() >> random.nextInt(64));
      case 3 -> nil();
      case 4 -> new RespValue.Bool(random.nextBoolean());
      case 5 -> new RespValue.Real(Double.longBitsToDouble(random.nextLong()));
      case 6 -> new RespValue.BigNumber(random.nextLong() + "1234567890");
      case 7 -> verbatim(text.toString());
      case 8 -> array(children);
      case 9 -> new RespValue.Push(children);
      case 10 -> new RespValue.SetValue(children);
      case 11 -> new RespValue.MapValue(children.stream().map(c -> Map.entry(c, c)).toList());
      case 12 -> new RespValue.Attributed(PAIR, array(children));
      default -> bulk(text.toString());
    };
  }
}
