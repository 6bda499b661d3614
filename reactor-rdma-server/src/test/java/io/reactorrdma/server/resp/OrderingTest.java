package io.reactorrdma.server.resp;

import static io.reactorrdma.resp.RespValue.bulk;
import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.resp.RespValue.ok;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.embedded.EmbeddedChannel;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.cache.Cache;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.Connection;
import reactor.netty.ConnectionObserver;
import reactor.netty.channel.ChannelOperations;

/** The handler on a channel that the test drives, so that each step is exact. */
class OrderingTest {
  private final List<Sinks.One<RespValue>> started = new ArrayList<>();
  private final EmbeddedChannel channel = new EmbeddedChannel();
  private final RespHandler.Builder builder =
      RespHandler.builder().command("SLOW", 1, this::later).concurrent("WIDE", 1, this::later);
  private int flushes;

  @AfterEach
  void close() {
    channel.finishAndReleaseAll();
  }

  @Test
  void aCommandStartsOnlyWhenTheOneBeforeItHasItsReply() {
    serve("SLOW\nSLOW\nPING\n");
    assertThat(started).hasSize(1);
    assertThat(finish(0)).isEqualTo(":0\r\n");
    assertThat(finish(1)).isEqualTo(":1\r\n+PONG\r\n");
  }

  @Test
  void concurrentCommandsOverlapButAreAnsweredInOrder() {
    builder.concurrent("NOW", 1, request -> Mono.just(ok()));
    serve("WIDE\nNOW\nWIDE\nSLOW\nWIDE\n");
    assertThat(started).hasSize(2);
    assertThat(finish(1)).isEmpty();
    assertThat(finish(0)).isEqualTo(":0\r\n+OK\r\n:1\r\n");
    assertThat(started).as("a sequential command runs alone").hasSize(3);
    assertThat(finish(2) + finish(3)).isEqualTo(":2\r\n:3\r\n");
  }

  @Test
  void commandsInFlightAreBoundedAndReadingStopsUntilThereIsRoom() {
    builder.maxInFlight(2);
    serve("WIDE\nWIDE\nWIDE\n");
    assertThat(started).hasSize(2);
    assertThat(channel.config().isAutoRead()).isFalse();
    finish(0);
    assertThat(started).hasSize(3);
    assertThat(channel.config().isAutoRead()).isTrue();
  }

  @Test
  void oneReadBatchMakesOneFlush() {
    builder.command("JUST", 1, request -> Mono.just(ok()));
    builder.command("MAPPED", 1, request -> Mono.just(1).map(RespValue::integer));
    serve("PING\nJU", "ST\nMAPPED\n", "PING\n");
    assertThat(output()).isEqualTo("+PONG\r\n+OK\r\n:1\r\n+PONG\r\n");
    assertThat(flushes).isEqualTo(1);
  }

  @Test
  void aHandlerThatFailsOrGivesNothingCostsOneReply() {
    builder
        .immediate(
            "THROW",
            1,
            request -> {
              throw new IllegalStateException("secret");
            })
        .immediate("NULL", 1, request -> null)
        .immediate("SHORT", -1, request -> bulk(request.bytes(1)))
        .command("EMPTY", 1, request -> Mono.empty())
        .command("LATE", 1, request -> Mono.<RespValue>empty().hide())
        .command(
            "FATAL",
            1,
            request ->
                Mono.just(ok())
                    .map(
                        v -> {
                          throw new NoClassDefFoundError();
                        }))
        .command("REFUSE", 1, request -> Mono.error(new RespException("NOPE a\r\n+OK")));
    serve("THROW\nNULL\nSHORT\nEMPTY\nLATE\nFATAL\nREFUSE\nPING\n");
    assertThat(output().lines())
        .containsExactly(
            "-ERR the handler of 'throw' failed; the server's log has the cause",
            "-ERR the handler of 'null' gave no reply",
            "-ERR wrong number of arguments for 'short' command",
            "-ERR the handler of 'empty' gave no reply",
            "-ERR the handler of 'late' gave no reply",
            "-ERR the handler of 'fatal' failed; the server's log has the cause",
            "-NOPE a  +OK",
            "+PONG");
  }

  @Test
  void aProtocolErrorFollowsTheRepliesThatAreOwedAndThenCloses() {
    serve("WIDE\n*x\r\nPING\n");
    assertThat(channel.isOpen()).isTrue();
    assertThat(finish(0)).isEqualTo(":0\r\n-ERR Protocol error: invalid multibulk length\r\n");
    assertThat(channel.isOpen()).isFalse();
  }

  @Test
  void aClientThatLeavesCancelsItsHandlers() {
    serve("WIDE\nWIDE\n");
    assertThat(started).hasSize(2).allMatch(sink -> sink.currentSubscriberCount() == 1);
    channel.close();
    assertThat(started).allMatch(sink -> sink.currentSubscriberCount() == 0);
  }

  @Test
  void aSlowLoginHoldsBackALargeCommandInTheSameWrite() {
    Sinks.One<Boolean> verdict = Sinks.one();
    builder.authenticator((user, password) -> verdict.asMono());
    builder.immediate("WHO", 2, request -> bulk(request.session().user()));
    serve("AUTH ann pw\n" + Peer.command("WHO", "x".repeat(20_000)));
    assertThat(output()).isEmpty();
    verdict.tryEmitValue(true);
    assertThat(output()).isEqualTo("+OK\r\n$3\r\nann\r\n");
  }

  @Test
  void aGetAllocatesAtMost128Bytes() {
    builder.include(Cache.create());
    serve("SET key:000000000001 " + "v".repeat(64) + "\n");
    assertThat(bytesAllocatedPer(Peer.command("GET", "key:000000000001"))).isLessThanOrEqualTo(128);
  }

  @Test
  void aConstantMonoCostsNoMoreThanAnImmediateReply() {
    Mono<RespValue> constant = Mono.just(ok());
    builder.command("A", 1, request -> constant).immediate("B", 1, request -> ok());
    serve();
    assertThat(bytesAllocatedPer(Peer.command("A")))
        .isLessThan(bytesAllocatedPer(Peer.command("B")) + 16);
  }

  private long bytesAllocatedPer(String command) {
    int count = 20_000;
    byte[] batch = command.repeat(count).getBytes(ISO_8859_1);
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    // The leak detector's records of the output buffers would be most of what is counted.
    channel.config().setAllocator(new UnpooledByteBufAllocator(true, true));
    channel.config().setWriteBufferHighWaterMark(Integer.MAX_VALUE);
    channel.writeInbound(Unpooled.wrappedBuffer(batch));
    long before = threads.getCurrentThreadAllocatedBytes();
    channel.writeInbound(Unpooled.wrappedBuffer(batch));
    long allocated = threads.getCurrentThreadAllocatedBytes() - before;
    assertThat(output()).doesNotContain("-").hasSizeGreaterThan(2 * count);
    return allocated / count;
  }

  private Mono<RespValue> later(Request request) {
    started.add(Sinks.one());
    return started.get(started.size() - 1).asMono();
  }

  private void serve(String... reads) {
    channel
        .pipeline()
        .addLast(
            new ChannelOutboundHandlerAdapter() {
              @Override
              public void flush(ChannelHandlerContext context) {
                flushes++;
                context.flush();
              }
            });
    ChannelOperations<?, ?> operations =
        new ChannelOperations<>(Connection.from(channel), ConnectionObserver.emptyListener());
    builder.build().apply(operations, operations);
    channel.writeInbound(
        Arrays.stream(reads)
            .map(read -> Unpooled.wrappedBuffer(read.getBytes(ISO_8859_1)))
            .toArray());
  }

  private String finish(int index) {
    started.get(index).tryEmitValue(integer(index));
    return output();
  }

  private String output() {
    channel.runPendingTasks();
    StringBuilder text = new StringBuilder();
    for (ByteBuf written; (written = channel.readOutbound()) != null; written.release()) {
      text.append(written.toString(ISO_8859_1));
    }
    return text.toString();
  }
}
