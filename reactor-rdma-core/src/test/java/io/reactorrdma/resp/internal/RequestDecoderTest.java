package io.reactorrdma.resp.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.RespVersion;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class RequestDecoderTest {
  static Stream<Arguments> corpus() {
    return Stream.of(
        gives(
            "*3\r\n$3\r\nSET\r\n$0\r\n\r\n$10\r\n*1\r\n$2\r\nab\r\n", "SET", "", "*1\r\n$2\r\nab"),
        gives("*0\r\n*-9223372036854775808\r\n\r\n \n*1\r\n$1\r\na\r\n", "a"),
        gives("  get\t k \r\n", "get", "k"),
        gives("+PING\n", "+PING"),
        gives(
            "a \"\\x41\\n\\\"\\q\\xZ\" '\\'\\n' \"\" b\\n\n", "a", "A\n\"qxZ", "'\\n", "", "b\\n"),
        gives("a\"b c\"d\n", "ab cd"),
        gives("\"a\\\"\r\n", "a\\"),
        fails("a \"b\n", "unbalanced quotes in request"),
        fails("*\r\n", "invalid multibulk length"),
        fails("*+1\r\n", "invalid multibulk length"),
        fails("*01\r\n", "invalid multibulk length"),
        fails("*-0\r\n", "invalid multibulk length"),
        fails("*2147483648\r\n", "invalid multibulk length"),
        fails("*1\r\n$-1\r\n", "invalid bulk length"),
        fails("*1\r\n$536870913\r\n", "invalid bulk length"),
        fails("*1\r\n*1\r\n", "expected '$', got '*'"),
        fails("*1\r\n\r\n", "expected '$', got ' '"),
        fails("*1\rx", "invalid CRLF in request"),
        fails("*1\r\n$1\r\nabc", "invalid CRLF in request"));
  }

  @ParameterizedTest
  @MethodSource("corpus")
  void theResultIsTheSameAtEverySplit(String request, Object expected) {
    byte[] wire = Codec.bytes("*1\r\n$3\r\nSEE\r\n" + request);
    for (int cut = 0; cut <= wire.length; cut++) {
      for (int later : new int[] {1, wire.length}) {
        assertThat(Codec.requests(wire, cut, later, true))
            .containsExactly(List.of("SEE"), expected);
      }
    }
  }

  @Test
  void commandsAndRepliesAroundTheSizeOfAPeekAreReadAlike() {
    for (int size = 1; size < 2 * Lookahead.CAPACITY; size++) {
      String value = "v".repeat(size);
      String bulk = "$" + size + "\r\n" + value + "\r\n";
      assertThat(Codec.requests(("*2\r\n$1\r\nA\r\n" + bulk).repeat(2)))
          .containsExactly(List.of("A", value), List.of("A", value));
      assertThat(Codec.replies(bulk + "+OK\r\n" + bulk))
          .containsExactly(RespValue.bulk(value), RespValue.ok(), RespValue.bulk(value));
    }
  }

  @Test
  void aLineMayBe64KiBLongAndNoLonger() {
    String longest = "1".repeat(65_536);
    assertThat(Codec.requests(longest + "\n")).containsExactly(List.of(longest));
    assertThat(Codec.requests(longest + "1"))
        .containsExactly("Protocol error: too big inline request");
    assertThat(Codec.requests("*" + longest))
        .containsExactly("Protocol error: too big mbulk count string");
    assertThat(Codec.requests("*1\r\n$" + longest))
        .containsExactly("Protocol error: too big bulk count string");
  }

  @Test
  void limitsAreTighterBeforeLogin() {
    assertThat(Codec.requests(Codec.bytes("*10\r\n$16384\r\n"), 1, 1, false)).isEmpty();
    assertThat(Codec.requests(Codec.bytes("*11\r\n"), 1, 1, false))
        .containsExactly("Protocol error: unauthenticated multibulk length");
    assertThat(Codec.requests(Codec.bytes("*1\r\n$16385\r\n"), 1, 1, false))
        .containsExactly("Protocol error: unauthenticated bulk length");
  }

  @Test
  void memoryFollowsTheBytesThatArrivedAndCopyingIsLinear() {
    assertThat(Allocation.during(() -> Codec.requests("*2147483647\r\n$536870912\r\nabc")))
        .isLessThan(20_000);
    byte[] large = Codec.bytes("*1\r\n$4000000\r\n" + "x".repeat(4_000_000) + "\r\n");
    assertThat(Allocation.during(() -> Codec.requests(large, 1, 512, true)))
        .isLessThan(6L * large.length);
  }

  @Test
  void manyEmptyWordsCountTowardsTheSizeLimit() {
    byte[] wire = Codec.bytes("*1000\r\n" + "$0\r\n\r\n".repeat(1000));
    assertThat(new RequestDecoder(10_000).decode(Unpooled.wrappedBuffer(wire), true))
        .isSameAs(RequestDecoder.TOO_LARGE);
  }

  @Test
  void seededRequestsPastTheLimitAreSkippedToTheirLastByte() {
    for (int seed = 0; seed < 500; seed++) {
      Random random = new Random(seed);
      List<RespValue> words = new ArrayList<>(List.of(RespValue.bulk("*1\r\n".repeat(300))));
      random.ints(random.nextInt(6), 0, 9).forEach(n -> words.add(RespValue.bulk("\n".repeat(n))));
      Collections.shuffle(words, random);
      String large = Codec.encode(RespValue.array(words), RespVersion.RESP2);
      ByteBuf wire = Unpooled.wrappedBuffer(Codec.bytes(large + "*1\r\n$4\r\nPING\r\n"));
      RequestDecoder decoder = new RequestDecoder(1000);
      List<byte[][]> read = new ArrayList<>();

      while (wire.isReadable()) {
        ByteBuf piece = wire.readSlice(Math.min(wire.readableBytes(), 1 + random.nextInt(40)));
        for (byte[][] next; (next = decoder.decode(piece, true)) != null; ) {
          read.add(next);
        }
      }

      assertThat(read)
          .as("seed %d", seed)
          .containsExactly(RequestDecoder.TOO_LARGE, new byte[][] {Codec.bytes("PING")});
    }
  }

  @Test
  void anyBytesOnceQuotedAreReadBack() {
    Random random = new Random(1);
    for (int i = 0; i < 500; i++) {
      byte[] word = new byte[random.nextInt(20)];
      random.nextBytes(word);
      byte[] line = Codec.bytes(Text.quote(word));
      assertThat(InlineCommand.split(line, line.length)).isDeepEqualTo(new byte[][] {word});
    }
  }

  private static Arguments gives(String wire, String... words) {
    return arguments(wire, List.of(words));
  }

  private static Arguments fails(String wire, String problem) {
    return arguments(wire, "Protocol error: " + problem);
  }
}
