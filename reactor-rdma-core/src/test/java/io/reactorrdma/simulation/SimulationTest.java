package io.reactorrdma.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.util.ResourceLeakDetector;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SimulationTest {
  /** A seed always runs the same way, so the tests share each run. */
  private static final Map<Long, Simulation.Outcome> OUTCOMES = new ConcurrentHashMap<>();

  private final ResourceLeakDetector.Level usualLevel = ResourceLeakDetector.getLevel();

  /**
   * Tracing every buffer would take most of the time, and the seeds are many enough for sampling.
   */
  @BeforeEach
  void sampleLeaks() {
    ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.SIMPLE);
  }

  @AfterEach
  void restoreLeakDetection() {
    ResourceLeakDetector.setLevel(usualLevel);
  }

  @Test
  void everySeedKeepsEveryPromise() {
    Long only = Long.getLong("seed");
    if (only != null) {
      Simulation.run(only);
      return;
    }

    runSeeds(Integer.getInteger("seeds", 1_500));
  }

  @Test
  @Tag("full")
  void tenThousandSeedsKeepEveryPromiseAndMeetEachSituationTwentyTimes() {
    runSeeds(10_000);
    survive(20, Situation.values());
  }

  private static Stream<Simulation.Outcome> outcomes(int seeds) {
    return LongStream.range(0, seeds)
        .mapToObj(seed -> OUTCOMES.computeIfAbsent(seed, Simulation::run));
  }

  private static void runSeeds(int seeds) {
    List<Simulation.Outcome> outcomes = outcomes(seeds).toList();

    assertThat(outcomes.stream().filter(outcome -> outcome.bytes() > 0).count())
        .as("seeds that carried bytes")
        .isGreaterThan(outcomes.size() / 2);
    assertThat(outcomes.stream().map(Simulation.Outcome::failedStep).distinct())
        .contains(
            "newId",
            "resolveAddress",
            "ADDRESS_ERROR",
            "resolveRoute",
            "ROUTE_ERROR",
            "device",
            "allocateDomain",
            "createSharedReceiveQueue",
            "createCompletionQueue",
            "createQueuePair",
            "allocate",
            "register",
            "connect",
            "UNREACHABLE",
            "accept",
            "postReceives",
            "postSends",
            "poll",
            "arm");
  }

  private static void survive(Situation... situations) {
    survive(5, situations);
  }

  /** Runs seeds until each situation has come up in so many of them, with every promise kept. */
  private static void survive(int times, Situation... situations) {
    for (Situation situation : situations) {
      assertThat(
              outcomes(10_000)
                  .filter(outcome -> outcome.met().contains(situation))
                  .limit(times)
                  .count())
          .as("seeds with %s", situation)
          .isEqualTo(times);
    }
  }

  @Test
  void creditFromThePeerIsNeverTakenForAFreeSendSlot() {
    survive(Situation.CREDIT_WHILE_SLOTS_ARE_FULL);
  }

  @Test
  void aCompletionAtAnyPointOfPollArmAndSleepIsFoundAndAnEmptyWakeUpIsHarmless() {
    survive(
        Situation.COMPLETION_BETWEEN_POLL_AND_ARM,
        Situation.COMPLETION_BETWEEN_LAST_POLL_AND_SLEEP,
        Situation.COMPLETION_WHILE_ASLEEP,
        Situation.EMPTY_WAKE_UP);
  }

  @Test
  void bytesPrecedeTheEndWhateverTheOrderOfEventsAndCompletions() {
    survive(Situation.DISCONNECT_BEFORE_DATA, Situation.MESSAGE_BEFORE_ESTABLISHED);
  }

  @Test
  void withoutImmediatesOrRetriesTheReceivesRunLowAndNoMessageFindsNone() {
    survive(Situation.COUNTED_RECEIVES_RUN_OUT);
  }

  @Test
  void largeMessagesKeepTheirPlaceWhereverTheirBytesLie() {
    survive(
        Situation.SENT_IN_PLACE,
        Situation.STAGED_AND_IN_PLACE_TOGETHER,
        Situation.IDLE_CREDIT_RETURNED);
  }

  @Test
  void aSeedAlwaysRunsTheSameWay() {
    for (long seed = 0; seed < 100; seed++) {
      assertThat(Simulation.run(seed)).isEqualTo(Simulation.run(seed));
    }
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      value = {
        "a lost wake-up | connection/internal/queue/Poller | arm\\(\\);\\s+if \\(poll\\(\\) == 0\\) | arm(); if (true) | stalled;needed a timeout",
        "a wake-up lost by a loop that spins | connection/internal/polling/SpinningIoHandler | raises no event.\\s+work = poller.poll\\(\\); | raises no event. | stalled;needed a timeout",
        "an early grant | channel/internal/wire/ReceiveRing | return delivered == limit | return received == limit | not a prefix;ahead of its reader",
        "an early renewal | channel/internal/wire/ReceiveRing | return delivered \\+ usable | return received + usable | not a prefix;ahead of its reader",
        "a send slot not counted | channel/internal/wire/SendLedger | return inFlight < depth; | return true; | send queue overflowed",
        "a receive not counted | channel/internal/wire/CountedDialect | return credit > 1; | return true; | found no receive",
        "a reset taken for a close | channel/internal/StreamEnd | && established | && false | cut short",
        "staging freed too soon | channel/internal/wire/SendLedger | staged - unconfirmed | staged | not a prefix",
        "a large message overtaken | channel/internal/StreamReader | lane.nextPlace\\(\\) - inbound.delivered\\(\\) | Integer.MAX_VALUE | not a prefix;stalled",
        "a write finished too soon | channel/internal/bulk/LaneSender | Sent first = unfinished.peek\\(\\); | Sent first = null; | before the device had read",
        "a buffer released too soon | channel/internal/bulk/RailSender | (?s)work.local\\(send.pieces\\);(.*?)send.release\\(\\); | work.local(send.pieces); send.release(); $1 | not a prefix;had been released",
        "a block lent again while it is kept | connection/internal/pool/BufferPool | return PoolAllocator.INSTANCE.wrap\\(block, length\\); | block.release(); return io.netty.buffer.Unpooled.wrappedBuffer(block.memory.slice(0, length)); | changed after it was delivered;not a prefix"
      })
  void itCatchesAFaultPutInOnPurpose(
      String fault,
      String type,
      String pattern,
      String change,
      String findings,
      @TempDir Path folder)
      throws Exception {
    // A seed that fails abandons its buffers.
    ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.DISABLED);
    try (Mutant mutant = Mutant.of(folder, type, pattern, change)) {
      assertThat(mutant.firstFailure(Simulation.class, 10_000))
          .as(fault)
          .matches("Seed \\d+: .*(" + findings.replace(';', '|') + ").*");
    }
  }

  @Test
  void itCatchesCreditThatIsGivenWithNoDemand(@TempDir Path folder) throws Exception {
    itCatchesAFaultPutInOnPurpose(
        "credit given with no demand",
        "channel/internal/bulk/RailReceiver",
        "credit \\+ unread \\+ inbound.orphans\\(\\) ",
        "posted.size() ",
        "ahead of its reader",
        folder);
  }
}
