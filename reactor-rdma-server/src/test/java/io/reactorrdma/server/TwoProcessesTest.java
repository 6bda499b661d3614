package io.reactorrdma.server;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.testing.Child;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

class TwoProcessesTest {
  private static final List<String> SMALL_JVM =
      List.of("-Xmx64m", "-XX:MaxDirectMemorySize=64m", "-XX:+AllowRedefinitionToAddDeleteMethods");

  private record Report(long bytes, long cpuNs) {
    static Report from(Child child, String label) throws IOException {
      child.tell(label);
      String[] words = child.awaitLine(label).split(" ", -1);
      return new Report(Long.parseLong(words[1]), Long.parseLong(words[2]));
    }
  }

  private static String portOf(Child sender) {
    return sender.awaitLine("port ").substring("port ".length());
  }

  @Test
  @Tag("full")
  void moreThanFitsInMemoryReachesASubscriberThatStallsAndThenTrickles() throws Exception {
    transfer(192 << 20, Duration.ofSeconds(1));
  }

  @Tag("full")
  @Test
  void aGibibyteReachesASubscriberThatStallsAndThenTrickles() throws Exception {
    transfer(1 << 30, Duration.ofSeconds(3));
  }

  private static void transfer(long total, Duration stall) throws Exception {
    List<String> options = new ArrayList<>(SMALL_JVM);
    options.add("-Dtotal=" + total);
    try (Child sender = Child.java(options, StreamProgram.class);
        Child receiver = Child.java(options, StreamProgram.class, portOf(sender))) {
      receiver.awaitLine("stalled");
      AtomicInteger round = new AtomicInteger();
      AtomicLong last = new AtomicLong(-1);
      await()
          .pollInterval(Duration.ofMillis(500))
          .atMost(PATIENCE)
          .until(
              () ->
                  last.getAndSet(
                          Report.from(sender, "settle" + round.incrementAndGet() + ":").bytes())
                      == last.get());

      List<Report> before = List.of(Report.from(sender, "before"), Report.from(receiver, "before"));
      Thread.sleep(stall.toMillis());
      List<Report> after = List.of(Report.from(sender, "after"), Report.from(receiver, "after"));

      for (int side = 0; side < 2; side++) {
        assertThat(after.get(side).bytes()).isEqualTo(before.get(side).bytes());
        assertThat(Duration.ofNanos(after.get(side).cpuNs() - before.get(side).cpuNs()))
            .as("processor time during the stall")
            .isLessThan(stall.dividedBy(20));
      }
      // Reactor Netty asks for 128 buffers ahead; beyond that there is only the window.
      assertThat(after.get(0).bytes()).isBetween(1L, 136L * StreamProgram.CHUNK);

      receiver.tell("resume");
      assertThat(receiver.awaitLine("done"))
          .startsWith("done " + total + " ")
          .isEqualTo(sender.awaitLine("done"));
      for (Child child : List.of(sender, receiver)) {
        child.tell("exit");
        child.awaitSuccess();
      }
    }
  }

  @Test
  void aKilledServerIsReportedAndItsPortCanBeUsedAgain() {
    try (Child sender = Child.java(SMALL_JVM, StreamProgram.class)) {
      int port = Integer.parseInt(portOf(sender));
      Flux<ByteBuf> inbound = RdmaClient.create().port(port).connectNow().inbound().receive();

      sender.process().destroyForcibly().onExit().join();

      assertThatThrownBy(() -> inbound.then().block(PATIENCE))
          .hasMessageContaining("went away without closing");
      RdmaServer.create().port(port).bindNow().disposeNow();
    }
  }
}
