package io.reactorrdma.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.testing.Guards;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.CRC32;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.Connection;
import reactor.netty.NettyOutbound;

/** One end of a long transfer, for a JVM of its own. Any line of input makes it report. */
final class StreamProgram {
  static final int CHUNK = 64 * 1024;
  private static final long TOTAL = Long.getLong("total", 1L << 30);

  private static final AtomicLong bytes = new AtomicLong();
  private static final CRC32 checksum = new CRC32();

  private StreamProgram() {}

  public static void main(String[] arguments) throws IOException {
    Guards.install();
    CompletableFuture<Void> done = new CompletableFuture<>();
    Sinks.Empty<Void> resume = Sinks.empty();
    if (arguments.length == 0) {
      int port =
          RdmaServer.create()
              .handle((in, out) -> send(out).doOnTerminate(() -> done.complete(null)))
              .bindNow()
              .port();
      System.out.println("port " + port);
    } else {
      Connection connection = RdmaClient.create().port(Integer.parseInt(arguments[0])).connectNow();
      connection.inbound().receive().subscribe(new SlowReader(resume.asMono(), done));
    }
    done.thenRunAsync(() -> System.out.println("done " + bytes + " " + checksum.getValue()));
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = input.readLine();
        line != null && !line.equals("exit");
        line = input.readLine()) {
      if (line.equals("resume")) {
        resume.tryEmitEmpty();
      }
      System.out.println(line + " " + bytes + " " + ourCpuNs());
    }
    Guards.collectLeaks();
    Guards.check();
  }

  private static long ourCpuNs() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("reactor-rdma"))
        .mapToLong(StreamProgram::cpuNs)
        .sum();
  }

  @SuppressWarnings("deprecation") // threadId() is not in Java 17.
  private static long cpuNs(Thread thread) {
    return ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId());
  }

  private static Mono<Void> send(NettyOutbound out) {
    byte[] noise = new byte[2 * CHUNK];
    Random random = new Random(1);
    random.nextBytes(noise);
    return out.send(
            Flux.range(0, (int) (TOTAL / CHUNK))
                .hide()
                .map(
                    index ->
                        out.alloc()
                            .directBuffer(CHUNK)
                            .writeBytes(noise, random.nextInt(CHUNK), CHUNK))
                .doOnNext(StreamProgram::count))
        .then();
  }

  private static void count(ByteBuf buffer) {
    checksum.update(buffer.nioBuffer());
    bytes.addAndGet(buffer.readableBytes());
  }

  /** Takes one buffer and stalls; resumed, it takes one at a time, pausing often at first. */
  private static final class SlowReader extends BaseSubscriber<ByteBuf> {
    private final Mono<Void> resume;
    private final CompletableFuture<Void> done;
    private int buffers;

    SlowReader(Mono<Void> resume, CompletableFuture<Void> done) {
      this.resume = resume;
      this.done = done;
    }

    @Override
    protected void hookOnSubscribe(Subscription subscription) {
      request(1);
    }

    @Override
    protected void hookOnNext(ByteBuf buffer) {
      count(buffer);
      if (++buffers == 1) {
        System.out.println("stalled");
        resume.doOnTerminate(() -> request(1)).subscribe();
      } else if (buffers < 500 || buffers % 16 == 0) {
        Mono.delay(Duration.ofMillis(1)).subscribe(tick -> request(1));
      } else {
        request(1);
      }
    }

    @Override
    protected void hookOnComplete() {
      done.complete(null);
    }
  }
}
