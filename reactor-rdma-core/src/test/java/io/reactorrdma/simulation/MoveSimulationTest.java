package io.reactorrdma.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.netty.util.ResourceLeakDetector;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;

class MoveSimulationTest {
  private final ResourceLeakDetector.Level usualLevel = ResourceLeakDetector.getLevel();
  private final Logger log = (Logger) LoggerFactory.getLogger("io.reactorrdma");
  private final Level usualLogging = log.getLevel();

  /** The simulation counts its buffers by itself, and every seed would log its moves. */
  @BeforeEach
  void quieten() {
    ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.SIMPLE);
    log.setLevel(Long.getLong("seed") == null ? Level.ERROR : usualLogging);
  }

  @AfterEach
  void restore() {
    ResourceLeakDetector.setLevel(usualLevel);
    log.setLevel(usualLogging);
  }

  @Test
  void noFaultOfTheFabricReachesTheUsers() {
    Long only = Long.getLong("seed");
    if (only != null) {
      MoveSimulation.run(only);
    } else {
      assertThat(faultsMetBy(Integer.getInteger("seeds", 400)))
          .contains("cut", "error", "removal", "postSends", "createQueuePair");
    }
  }

  @Test
  @Tag("full")
  void tenThousandSeedsFailAtEveryStepOfAMove() {
    assertThat(faultsMetBy(10_000))
        .contains("cut during set-up", "error during set-up", "removal during set-up")
        .contains("newId", "resolveAddress", "ADDRESS_ERROR", "resolveRoute", "ROUTE_ERROR")
        .contains("device", "allocateDomain", "createCompletionQueue", "createQueuePair")
        .contains("allocate", "register", "connect", "UNREACHABLE", "accept")
        .contains("postReceives", "postSends", "poll", "arm", "cut", "error", "removal");
  }

  private static List<String> faultsMetBy(int seeds) {
    List<MoveSimulation.Outcome> outcomes =
        LongStream.range(0, seeds).mapToObj(MoveSimulation::run).toList();

    assertThat(outcomes.stream().filter(outcome -> outcome.moves() > 0).count())
        .as("seeds that moved")
        .isGreaterThan(seeds / 3);
    assertThat(
            outcomes.stream().filter(each -> each.met().contains(Situation.SENT_IN_PLACE)).count())
        .as("seeds with large messages")
        .isGreaterThan(seeds / 20);
    return outcomes.stream().flatMap(outcome -> outcome.faults().stream()).distinct().toList();
  }

  @Test
  void aSeedAlwaysRunsTheSameWay() {
    for (long seed = 0; seed < 20; seed++) {
      assertThat(MoveSimulation.run(seed)).isEqualTo(MoveSimulation.run(seed));
    }
  }

  @Tag("full")
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      value = {
        "repeated bytes delivered | move/Inbox | bytes.skipBytes\\(old\\) | bytes",
        "nothing sent again | move/Outbound | resend = rest.resend\\(\\); | ''",
        "a completion taken for an arrival | ByteStream | return leg != null; | return false;",
        "a leg read before its turn | Leg | listener.mayDeliver\\(\\) && | ''",
        "a close that does not linger | move/Ending | if \\(inOrder\\) | if (false)"
      })
  void itCatchesAFaultPutInOnPurpose(
      String fault, String type, String pattern, String change, @TempDir Path folder)
      throws Exception {
    // A seed that fails abandons its buffers.
    ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.DISABLED);
    try (Mutant mutant = Mutant.of(folder, "channel/internal/" + type, pattern, change)) {
      assertThat(mutant.firstFailure(MoveSimulation.class, 10_000)).as(fault).startsWith("Seed ");
    }
  }
}
