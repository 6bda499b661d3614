package io.reactorrdma.server.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.embedded.EmbeddedChannel;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import io.reactorrdma.resp.internal.ReplyDecoder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.netty.Connection;

/** Seeded sequences of a client's frames, cut anywhere, against a server on an embedded channel. */
class CallFramesPropertyTest {
  private static final String LARGE = "x".repeat(33_000);
  private static final List<String> NAMES = CallFrames.COMMANDS.stream().sorted().toList();
  private static final List<String> WORDS =
      List.of("0", "1", "2", "3", "-1", "-2", "65", "9223372036854775807", "", "MIRROR", LARGE);

  @Test
  void conversationsKeepTheirOrderAndTheirCredit() {
    LongStream.range(0, 40).forEach(seed -> new Run(seed).converse());
  }

  @Test
  void malformedFramesLeaveNothingBehind() {
    LongStream.range(0, 100).forEach(seed -> new Run(seed).fuzz());
  }

  @Test
  @Tag("full")
  void bothHoldForManySeeds() {
    LongStream.range(100, 400).forEach(seed -> new Run(seed).converse());
    LongStream.range(100, 1000).forEach(seed -> new Run(seed).fuzz());
  }

  @Test
  void anElementWithoutCreditFailsItsCallAlone() {
    Run run = new Run(0);
    run.send("REACTOR.UPLOAD", "1", "0", "0", "0", "MIRROR");
    run.send("REACTOR.NEXT", "1", LARGE);
    run.send("REACTOR.CALL", "2", "0", "-1", "1", "a", LARGE, "PING");
    run.send("REACTOR.CALL", "3", "0", "-1", "0", "PING");

    assertThat(run.read().stream().map(RespValue::asList).map(frame -> frame.get(2).asString()))
        .containsExactly(
            "ERR the call sent an element for which it had no credit",
            "ERR a call's headers are over 24576 bytes",
            "PONG");
    run.end();
  }

  /** What a correct client knows of one conversation. */
  private static final class Talk {
    final List<String> sent = new ArrayList<>();
    long mayReceive;
    long maySend;
    int received;
    boolean finished;
    boolean cancelled;
    boolean done;
  }

  /** Keeps the output from the embedded channel, which would run tasks in the middle of a write. */
  private static final class Written extends ChannelOutboundHandlerAdapter {
    final Queue<ByteBuf> bytes = new ArrayDeque<>();

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
      bytes.add((ByteBuf) message);
    }

    @Override
    public void flush(ChannelHandlerContext context) {}
  }

  private static final class Run {
    private final long seed;
    private final Random random;
    private final Written written = new Written();
    private final EmbeddedChannel channel = new EmbeddedChannel(written);
    private final ReplyDecoder decoder = new ReplyDecoder();
    private final List<ByteBuf> inputs = new ArrayList<>();
    private final AtomicInteger running = new AtomicInteger();
    private final List<Talk> talks = new ArrayList<>();

    Run(long seed) {
      this.seed = seed;
      random = new Random(seed * 7919);
      Connection connection = Connection.from(channel);
      RespHandler.builder()
          .command("MIRROR", -1, request -> mirror(request).count().map(RespValue::integer))
          .streaming("MIRROR", this::mirror)
          .bufferArguments("MIRROR")
          .build()
          .apply(connection.inbound(), connection.outbound());
      send("HELLO", random.nextBoolean() ? "2" : "3");
      send("REACTOR.OPEN", "1");
      assertThat(read()).hasSize(2);
    }

    private Flux<RespValue> mirror(Request request) {
      return request
          .uploadBuffers()
          .map(request::reply)
          .doFirst(running::incrementAndGet)
          .doFinally(signal -> running.decrementAndGet());
    }

    void converse() {
      for (int step = 0; step < 300; step++) {
        int index = random.nextInt(Math.min(6, talks.size() + 1));
        String id = String.valueOf(index + 1);
        if (index == talks.size()) {
          talks.add(new Talk());
          send("REACTOR.UPLOAD", id, "0", "0", "1", "a", "b", "MIRROR");
        }
        act(id, talks.get(index), random.nextInt(100));
        if (random.nextInt(3) == 0) {
          read().forEach(this::check);
        }
      }
      for (int i = 0; i < talks.size(); i++) {
        act(String.valueOf(i + 1), talks.get(i), 1);
      }
      read().forEach(this::check);
      assertThat(talks)
          .as("seed %d", seed)
          .allMatch(talk -> talk.cancelled || (talk.done && talk.received == talk.sent.size()));
      assertThat(running).as("seed %d", seed).hasValue(0);
      end();
    }

    private void act(String id, Talk talk, int choice) {
      if (choice == 0) {
        talk.cancelled = true;
        send("REACTOR.CANCEL", id);
      } else if (choice == 1) {
        talk.finished = true;
        send("REACTOR.DONE", id);
      } else if (choice < 25) {
        int credit = 1 + random.nextInt(choice < 5 ? 300 : 4);
        talk.mayReceive += credit;
        send("REACTOR.MORE", id, String.valueOf(credit));
      } else if (talk.maySend > 0 && !talk.finished) {
        String element = (choice < 30 ? LARGE : "") + random.nextInt();
        talk.maySend--;
        talk.sent.add(element);
        send("REACTOR.NEXT", id, element);
      }
    }

    private void check(RespValue value) {
      List<RespValue> frame = value.asList();
      Talk talk = talks.get((int) frame.get(1).asLong() - 1);
      assertThat(talk.done).as("seed %d", seed).isFalse();
      if (frame.get(0).equals(CallFrames.UPLOAD_MORE)) {
        talk.maySend += frame.get(2).asLong();
        assertThat(talk.maySend).as("seed %d", seed).isLessThanOrEqualTo(CallFrames.STREAM_WINDOW);
        assertThat(talk.maySend + talk.sent.size()).isLessThanOrEqualTo(talk.mayReceive);
      } else if (frame.get(0).equals(CallFrames.NEXT)) {
        assertThat(frame.get(2).asString()).isEqualTo(talk.sent.get(talk.received++));
      } else {
        assertThat(frame.get(0)).as("seed %d", seed).isEqualTo(CallFrames.DONE);
        assertThat(talk.finished).isTrue();
        talk.done = true;
      }
    }

    void fuzz() {
      for (int step = 1; step < 40; step++) {
        String id = String.valueOf(1 + random.nextInt(step));
        List<String> frame =
            new ArrayList<>(
                switch (random.nextInt(4)) {
                  case 0 ->
                      List.of("REACTOR.UPLOAD", "" + step, "0", pick(WORDS), "0", "MIRROR", LARGE);
                  case 1 -> List.of("REACTOR.NEXT", id, pick(WORDS));
                  case 2 -> List.of(pick(NAMES), id, "0", "-1", "1", "a", "b", pick(NAMES), id, id);
                  default -> List.of(pick(NAMES), id);
                });
        for (int changes = random.nextInt(3); changes > 0; changes--) {
          int at = 1 + random.nextInt(frame.size());
          if (at < frame.size() && random.nextBoolean()) {
            frame.set(at, pick(WORDS));
          } else {
            frame.add(at, pick(WORDS));
          }
        }
        send(frame.toArray(String[]::new));
      }
      send("PING");
      List<RespValue> all = read();
      assertThat(all).as("seed %d", seed).contains(RespValue.simple("PONG"));
      assertThat(all.toString()).as("seed %d", seed).doesNotContain("the server's log");
      end();
    }

    private String pick(List<String> choices) {
      return choices.get(random.nextInt(choices.size()));
    }

    void send(String... words) {
      byte[] wire = Peer.command(words).getBytes(ISO_8859_1);
      for (int at = 0; at < wire.length; ) {
        int length = random.nextBoolean() ? wire.length - at : 1 + random.nextInt(wire.length - at);
        ByteBuf piece = Unpooled.buffer(length).writeBytes(wire, at, length);
        inputs.add(piece);
        channel.writeInbound(piece);
        at += length;
      }
    }

    List<RespValue> read() {
      List<RespValue> values = new ArrayList<>();
      channel.runPendingTasks();
      for (ByteBuf bytes; (bytes = written.bytes.poll()) != null; channel.runPendingTasks()) {
        for (RespValue value; (value = decoder.decode(bytes)) != null; ) {
          values.add(value);
        }
        bytes.release();
      }
      return values;
    }

    void end() {
      channel.close();
      channel.runPendingTasks();
      written.bytes.forEach(ByteBuf::release);
      assertThat(running).as("seed %d", seed).hasValue(0);
      assertThat(inputs).as("seed %d", seed).allMatch(piece -> piece.refCnt() == 0);
    }
  }
}
