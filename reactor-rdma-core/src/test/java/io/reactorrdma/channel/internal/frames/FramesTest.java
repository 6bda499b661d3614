package io.reactorrdma.channel.internal.frames;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.reactorrdma.channel.internal.Ticket;
import io.reactorrdma.channel.internal.frames.Greeting.Verdict;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded properties of the greeting, its answer and the frames, and a fuzzer for each. */
class FramesTest {
  private static final int SEEDS = Integer.getInteger("seeds", 2_000);

  /** Writes down what it is told, with data byte by byte, so that splitting changes nothing. */
  private static final class Notes implements Frames.Sink {
    final List<Object> all = new ArrayList<>();

    @Override
    public void onData(ByteBuf bytes) {
      while (bytes.isReadable()) {
        all.add(bytes.readByte());
      }
      bytes.release();
    }

    @Override
    public void onWant() {
      all.add("want");
    }

    @Override
    public void onOffer(Offer offer) {
      all.add(offer);
    }

    @Override
    public void onDecline(String reason) {
      all.add("decline " + reason);
    }

    @Override
    public void onOnto(long offset) {
      all.add("onto " + offset);
    }

    @Override
    public void onBack(long offset, Frames.Why why) {
      all.add("back " + offset + why);
    }

    @Override
    public void onEnd(long offset) {
      all.add("end " + offset);
    }
  }

  private static byte[] bytes(Random random, int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }

  private static InetSocketAddress address(Random random) throws IOException {
    byte[] ip = bytes(random, random.nextBoolean() ? 4 : 16);
    return new InetSocketAddress(InetAddress.getByAddress(ip), random.nextInt(1 << 16));
  }

  private static Greeting greeting(Random random) throws IOException {
    return new Greeting(random.nextLong(), address(random), random.nextBoolean());
  }

  private static byte[] encoded(Greeting greeting) {
    return ByteBufUtil.getBytes(greeting.writeTo(Unpooled.buffer()));
  }

  /** Returns some frames, and tells {@code expected} of each. */
  private static byte[] frames(Random random, Notes expected) throws IOException {
    ByteBuf out = Unpooled.buffer();
    for (int i = random.nextInt(8); i >= 0; i--) {
      long offset = random.nextLong() >>> 1;
      switch (random.nextInt(8)) {
        case 0 -> {
          out.writeBytes(Frames.want());
          expected.onWant();
        }
        case 1 -> {
          List<Offer.Place> places = new ArrayList<>();
          for (int left = random.nextInt(Offer.MOST_PLACES); left >= 0; left--) {
            places.add(new Offer.Place(oneOf(random, Offer.Kind.values()), address(random)));
          }
          Offer offer = new Offer(new Ticket(offset, 1), new Ticket(2, ~offset), places);
          out.writeBytes(Frames.offer(offer));
          expected.onOffer(offer);
        }
        case 2 -> {
          out.writeBytes(Frames.decline("no\n" + "x".repeat(600)));
          expected.onDecline("no?" + "x".repeat(509));
        }
        case 3 -> {
          out.writeBytes(Frames.onto(offset));
          expected.onOnto(offset);
        }
        case 4 -> {
          Frames.Why why = oneOf(random, Frames.Why.values());
          out.writeBytes(Frames.back(offset, why));
          expected.onBack(offset, why);
        }
        case 5 -> {
          out.writeBytes(Frames.end(offset));
          expected.onEnd(offset);
        }
        default -> {
          byte[] data = bytes(random, 1 + random.nextInt(300));
          Frames.dataHeader(out, data.length).writeBytes(data);
          expected.onData(Unpooled.wrappedBuffer(data));
        }
      }
    }
    return ByteBufUtil.getBytes(out);
  }

  private static List<ByteBuf> split(Random random, byte[] bytes) {
    List<ByteBuf> pieces = new ArrayList<>();
    int longest = 1 + random.nextInt(random.nextBoolean() ? 5 : 2000);
    for (int at = 0, length; at < bytes.length; at += length) {
      length = Math.min(bytes.length - at, 1 + random.nextInt(longest));
      pieces.add(Unpooled.copiedBuffer(bytes, at, length));
    }
    return pieces;
  }

  /** Returns what the parser has told, with its refusal last if there was one. */
  private static List<Object> parse(Random random, byte[] bytes) throws IOException {
    Notes notes = new Notes();
    FrameParser parser = new FrameParser(notes);
    for (ByteBuf piece : split(random, bytes)) {
      try {
        parser.read(piece);
      } catch (ProtocolException refusal) {
        notes.all.add(refusal.getMessage());
        break;
      } finally {
        assertThat(piece.refCnt()).isZero();
      }
    }
    return notes.all;
  }

  private static byte[] damaged(Random random, byte[] bytes) {
    for (int i = random.nextInt(3); i >= 0; i--) {
      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt(random.nextBoolean() ? 9 : 256);
    }
    return bytes;
  }

  @Test
  void framesArriveAsTheyWereSentHoweverTheyAreSplit() throws IOException {
    for (int seed = 0; seed < SEEDS; seed++) {
      Random random = new Random(seed);
      Notes expected = new Notes();
      byte[] bytes = frames(random, expected);

      assertThat(parse(random, bytes)).as("seed %d", seed).isEqualTo(expected.all);
    }
  }

  @Test
  void damagedFramesAreReadOrRefusedInOneWayAndLeakNothing() throws IOException {
    for (int seed = 0; seed < SEEDS; seed++) {
      Random random = new Random(seed);
      byte[] bytes = damaged(random, frames(random, new Notes()));

      assertThat(parse(random, bytes)).as("seed %d", seed).isEqualTo(parse(random, bytes));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"00000000", "01000000", "02000001", "03000201", "04ffffff", "08000000"})
  void aBadHeaderIsRefusedBeforeItsBody(String header) {
    ByteBuf bytes = Unpooled.wrappedBuffer(ByteBufUtil.decodeHexDump(header));

    assertThatThrownBy(() -> new FrameParser(new Notes()).read(bytes))
        .isInstanceOf(ProtocolException.class);
  }

  @Test
  void aGreetingIsReadAsItWasWrittenAndNoSoonerThanItsLastByte() throws IOException {
    for (int seed = 0; seed < SEEDS; seed++) {
      Random random = new Random(seed);
      Greeting greeting = greeting(random);
      byte[] bytes = encoded(greeting);
      ByteBuf whole = Unpooled.wrappedBuffer(bytes);

      assertThat(Greeting.judge(whole.slice(0, random.nextInt(Greeting.BYTES))))
          .isIn(Verdict.UNDECIDED, Verdict.BEGUN);
      assertThat(Greeting.judge(whole)).isEqualTo(Verdict.COMPLETE);
      assertThat(Greeting.read(whole)).isEqualTo(greeting);
      assertThat(whole.isReadable()).isFalse();
    }
  }

  @Test
  void aDamagedGreetingIsTheApplicationsOrRefusedOrReadExactly() throws IOException {
    for (int seed = 0; seed < SEEDS; seed++) {
      Random random = new Random(seed);
      byte[] good = encoded(greeting(random));
      byte[] bytes = damaged(random, good.clone());
      ByteBuf in = Unpooled.wrappedBuffer(bytes);

      if (!Arrays.equals(good, 0, 26, bytes, 0, 26)) {
        assertThat(Greeting.judge(in)).isEqualTo(Verdict.OTHER);
      } else if (bytes[26] != good[26] || (bytes[27] & 0xfe) != 0) {
        assertThatThrownBy(() -> Greeting.read(in)).isInstanceOf(ProtocolException.class);
      } else {
        assertThat(encoded(Greeting.read(in))).isEqualTo(bytes);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"G", "P", "*1", "\u0016"})
  void aStockClientIsKnownByItsFirstBytes(String first) {
    assertThat(Greeting.judge(Unpooled.copiedBuffer(first, US_ASCII))).isEqualTo(Verdict.OTHER);
  }

  @Test
  void theAnswerIsFoundAfterAnyBytesThatResembleIt() throws IOException {
    for (int seed = 0; seed < SEEDS; seed++) {
      Random random = new Random(seed);
      Greeting greeting = greeting(random);
      ByteArrayOutputStream sent = new ByteArrayOutputStream();
      for (int i = random.nextInt(5); i > 0; i--) {
        sent.writeBytes(bytes(random, random.nextInt(3) * random.nextInt(40)));
        sent.write(greeting.answer(), 0, random.nextInt(13));
      }
      byte[] early = sent.toByteArray();
      sent.writeBytes(greeting.answer());
      ByteBuf found = Unpooled.buffer();
      AnswerFinder finder =
          new AnswerFinder(
              greeting,
              bytes -> {
                found.writeBytes(bytes);
                bytes.release();
              });

      List<Boolean> verdicts =
          split(random, sent.toByteArray()).stream().map(finder::read).toList();

      assertThat(verdicts.indexOf(true)).as("seed %d", seed).isEqualTo(verdicts.size() - 1);
      assertThat(ByteBufUtil.getBytes(found)).isEqualTo(early);
    }
  }

  private static <T> T oneOf(Random random, T[] values) {
    return values[random.nextInt(values.length)];
  }
}
