package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.testing.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The counts that predict speed on hardware. Each test prints what it counted. */
abstract class CountsContract extends ChannelFixture {
  private static final int MESSAGES = 3000;

  CountsContract(Fabric fabric) {
    super(fabric);
  }

  /** Returns how many system calls the provider itself makes to post. */
  abstract int systemCallsPerPost();

  /** Returns how many reads the provider needs to take a wake-up. */
  abstract int readsPerWakeUp();

  private long total(Count count) {
    return fabric.provider.tracker().counters().total(count);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void atMostOneSendInSixteenOfAStreamIsSignalled(boolean sliding) {
    // On the bulk lane each message of up to 256 KiB is signalled, which frees its buffers.
    connect(QUIET.withSlidingWindow(sliding).withBufferPool(0));
    long sends = -total(Count.SENDS);
    long signalled = -total(Count.SIGNALLED_SENDS);
    byte[] message = randomBytes(64 * 1024);

    for (int i = 0; i < 400; i++) {
      client.send(message);
    }
    await().atMost(PATIENCE).until(() -> server.receivedCount.get() == 400 * message.length);

    sends += total(Count.SENDS);
    signalled += total(Count.SIGNALLED_SENDS);
    System.out.printf("COUNT sliding %b: %d of %d sends signalled%n", sliding, signalled, sends);
    assertThat(signalled).isBetween(1L, sends / 16);
  }

  private List<String> steadyProgram(int loops) {
    return Child.javaCommand(
        List.of("-Dio.netty.leakDetection.level=disabled"),
        SteadyProgram.class,
        fabric.address(0).getHostString(),
        String.valueOf(MESSAGES),
        String.valueOf(loops));
  }

  @Test
  @Tag("full")
  void aMessageAllocatesNothingOnTheHeap() {
    try (Child child = Child.start(new ProcessBuilder(steadyProgram(1)))) {
      child.awaitSuccess(PATIENCE.multipliedBy(2));
      long bytes = Long.parseLong(child.awaitLine("allocated ").split(" ", -1)[1]);

      System.out.printf("COUNT %d bytes allocated in %d messages%n", bytes, MESSAGES);
      // Timers allocate a little twice a second. The smallest object would be 16 bytes a message.
      assertThat(bytes).isLessThan(8L * MESSAGES);
    }
  }

  @Test
  @Tag("full")
  void aSpinningLoopMakesNoSystemCallForAMessage(@TempDir Path folder) throws IOException {
    // The look at the sockets goes by the clock, and tracing it would slow it past its interval.
    // So do the yields, while an emulated device is at work.
    long calls = sum(systemCallsOfLoops(folder, 1, "/epoll_p?wait,sched_yield,"), ".*");

    assertThat(calls - (long) systemCallsPerPost() * MESSAGES).isLessThan(MESSAGES / 10);
  }

  /** A socket's end makes three: a write, a wait and a read. */
  @Test
  @Tag("full")
  void aSleepingLoopMakesTwoSystemCallsForAMessage(@TempDir Path folder) throws IOException {
    Map<String, Long> calls = systemCallsOfLoops(folder, 2, "");

    // A device that needs a system call to post needs another to arm.
    assertThat(sum(calls, ".*") / (double) MESSAGES - 2 * systemCallsPerPost()).isLessThan(2.5);
    assertThat(sum(calls, "read|recv.*") / (double) MESSAGES).isLessThan(readsPerWakeUp() + 0.1);
  }

  private static long sum(Map<String, Long> calls, String names) {
    return calls.keySet().stream().filter(name -> name.matches(names)).mapToLong(calls::get).sum();
  }

  private Map<String, Long> systemCallsOfLoops(Path folder, int loops, String leftOut)
      throws IOException {
    Path trace = folder.resolve("trace");
    List<String> command =
        new ArrayList<>(List.of("strace", "-f", "--seccomp-bpf", "-o", trace.toString()));
    // A guest with no fast clock asks the kernel for the time.
    command.addAll(List.of("-e", "trace=!" + leftOut + "clock_gettime"));
    command.addAll(steadyProgram(loops));
    try (Child child = Child.start(new ProcessBuilder(command))) {
      child.awaitSuccess(PATIENCE.multipliedBy(2));
    }

    List<String> lines = Files.readAllLines(trace);
    Set<String> threads =
        lines.stream()
            .filter(line -> line.contains(SteadyProgram.MARK))
            .map(line -> line.split(" ", 2)[0])
            .collect(toSet());
    assertThat(threads).hasSize(loops);
    Map<String, Long> byName =
        lines.stream()
            .dropWhile(line -> !line.contains(SteadyProgram.START))
            .takeWhile(line -> !line.contains(SteadyProgram.END))
            .filter(line -> threads.contains(line.split(" ", 2)[0]) && !line.contains("resumed>"))
            .collect(groupingBy(line -> line.split("[ (]+", 3)[1], TreeMap::new, counting()));
    System.out.printf("COUNT %s in %d messages%n", byName, MESSAGES);
    return byName;
  }
}
