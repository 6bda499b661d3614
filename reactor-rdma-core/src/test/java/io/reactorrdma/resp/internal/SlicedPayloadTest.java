package io.reactorrdma.resp.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.RespVersion;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Which input a large payload keeps, and when the decoders let go of it. */
class SlicedPayloadTest {
  private static final int PIECE = 64 * 1024;

  private final byte[] bytes = new byte[3 * PIECE + 10];
  private final List<ByteBuf> input = new ArrayList<>();
  private final long heldBefore = SlicedPayload.allHeldBytes();

  @BeforeEach
  void fill() {
    new Random(1).nextBytes(bytes);
  }

  @AfterEach
  void nothingIsHeld() {
    assertThat(input).allMatch(ByteBuf::release);
    assertThat(SlicedPayload.allHeldBytes()).isEqualTo(heldBefore);
  }

  @Test
  void fullBuffersAndTheLastAreKept() {
    ByteBuf payload = collect(new SlicedPayload(bytes.length), PIECE);
    assertThat(input).hasSize(4).allMatch(piece -> piece.refCnt() == 2);
    payload.release();
  }

  @Test
  void aTrickleIsCopiedSoThatItHoldsOnlyItsLastBuffer() {
    ByteBuf payload = collect(new SlicedPayload(bytes.length), 3000);
    assertThat(input).filteredOn(piece -> piece.refCnt() == 2).hasSize(1);
    payload.release();
  }

  @Test
  void pastTheLimitPiecesAreCopiedUntilAPayloadIsReleased() {
    long limit = heldBefore + 2 * PIECE;
    ByteBuf first = collect(new SlicedPayload(bytes.length, limit), PIECE);
    ByteBuf second = collect(new SlicedPayload(bytes.length, limit), PIECE);
    assertThat(input).map(ByteBuf::refCnt).containsExactly(2, 2, 1, 1, 1, 1, 1, 1);
    first.release();
    ByteBuf third = collect(new SlicedPayload(bytes.length, limit), PIECE);
    assertThat(input.get(8).refCnt()).isEqualTo(2);
    second.release();
    third.release();
  }

  @Test
  void onlyALargeArgumentOfAChosenCommandStaysInBuffers() {
    RequestDecoder decoder = new RequestDecoder(Codec.LIMIT, name -> name[0] == 'A');
    byte[][] words = decoder.decode(wire("*3\r\n$1\r\nA\r\n", "\r\n$1\r\nx\r\n"), true);
    Map<Integer, ByteBuf> buffers = decoder.takeBuffers();
    assertThat(words[1]).isSameAs(RequestDecoder.IN_BUFFER);
    assertThat(words[2]).containsExactly('x');
    assertThat(buffers).containsOnlyKeys(1);
    assertThat(ByteBufUtil.getBytes(buffers.get(1))).isEqualTo(bytes);
    buffers.get(1).release();

    assertThat(decoder.decode(wire("*2\r\n$1\r\nB\r\n", "\r\n"), true)[1]).isEqualTo(bytes);
    assertThat(decoder.takeBuffers()).isNull();
  }

  @Test
  void anUnfinishedRequestIsCountedAndReleased() {
    RequestDecoder decoder = new RequestDecoder(Codec.LIMIT, name -> true);
    assertThat(decoder.decode(wire("*3\r\n$1\r\nA\r\n", "\r\n"), true)).isNull();
    assertThat(decoder.decode(wire("", ""), true)).isNull();
    assertThat(decoder.retainedBytes()).isGreaterThan(2L * bytes.length);
    decoder.release();
  }

  @Test
  void onlyAReplyThatIsOneBulkStringIsAView() {
    ReplyDecoder decoder = new ReplyDecoder(() -> true);
    RespValue.BulkString view = (RespValue.BulkString) decoder.decode(wire("", "\r\n"));
    ByteBuf buffer = view.viewedBuffer();
    assertThat(Codec.encode(view, RespVersion.RESP2))
        .isEqualTo(Codec.encode(RespValue.bulk(bytes), RespVersion.RESP2));
    assertThat(view.asBytes()).isEqualTo(bytes);
    buffer.release();
    assertThat(view.viewedBuffer()).as("once it has been copied").isNull();
    assertThat(view).isEqualTo(RespValue.bulk(bytes)).hasSameHashCodeAs(RespValue.bulk(bytes));

    assertThat(decoder.decode(wire("*1\r\n", "\r\n"))).isEqualTo(RespValue.array(view));
  }

  @Test
  void aReplyThatEndsBadlyIsReleased() {
    ReplyDecoder decoder = new ReplyDecoder(() -> true);
    assertThatExceptionOfType(RespProtocolException.class)
        .isThrownBy(() -> decoder.decode(wire("", "xx")));
    decoder.release();
  }

  private ByteBuf collect(SlicedPayload payload, int bytesInEachBuffer) {
    boolean whole = false;
    for (int at = 0; at < bytes.length; at += bytesInEachBuffer) {
      assertThat(whole).isFalse();
      ByteBuf piece =
          buffer(PIECE).writeBytes(bytes, at, Math.min(bytesInEachBuffer, bytes.length - at));
      while (piece.isReadable()) {
        whole = payload.fill(piece);
      }
    }
    assertThat(whole).isTrue();
    assertThat(ByteBufUtil.getBytes(payload.buffer())).isEqualTo(bytes);
    return payload.buffer();
  }

  /** Returns the payload with its header, between two pieces of text. */
  private ByteBuf wire(String before, String after) {
    return buffer(4 * PIECE)
        .writeBytes(Codec.bytes(before + "$" + bytes.length + "\r\n"))
        .writeBytes(bytes)
        .writeBytes(Codec.bytes(after));
  }

  private ByteBuf buffer(int capacity) {
    ByteBuf buffer = Unpooled.directBuffer(capacity);
    input.add(buffer);
    return buffer;
  }
}
