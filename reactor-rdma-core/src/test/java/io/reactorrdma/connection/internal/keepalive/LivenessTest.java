package io.reactorrdma.connection.internal.keepalive;

import static io.reactorrdma.connection.internal.keepalive.Liveness.Verdict.DEAD;
import static io.reactorrdma.connection.internal.keepalive.Liveness.Verdict.FINE;
import static io.reactorrdma.connection.internal.keepalive.Liveness.Verdict.KEEPALIVE;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.endpoint.RdmaSettings;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LivenessTest {
  private final RdmaSettings defaults = RdmaSettings.defaults();
  private final Liveness liveness = new Liveness(defaults.keepalive(), defaults.deadPeerTimeout());

  private Duration timeUntil(Liveness.Verdict verdict, boolean awaiting) {
    for (int ticks = 1; ticks < 1000; ticks++) {
      if (liveness.tick(awaiting, false) == verdict) {
        return Duration.ofNanos(ticks * liveness.tickNs());
      }
    }
    throw new AssertionError("never " + verdict);
  }

  @Test
  void byDefaultASilentPeerIsProbedAndGivenUpWithinTenSeconds() {
    liveness.heard();

    Duration quiet = timeUntil(KEEPALIVE, false);
    Duration waited = timeUntil(DEAD, true);

    assertThat(quiet).isGreaterThanOrEqualTo(defaults.keepalive());
    assertThat(waited).isGreaterThanOrEqualTo(defaults.deadPeerTimeout());
    assertThat(quiet.plus(waited)).isLessThan(Duration.ofSeconds(10));
  }

  @Test
  void aBusyPeerIsNeitherProbedNorGivenUp() {
    for (int tick = 0; tick < 100; tick++) {
      liveness.confirmed();
      assertThat(liveness.tick(tick > 50, false)).isEqualTo(FINE);
    }
  }

  @Test
  void writesThatNothingWillConfirmAreProbedForAtOnce() {
    liveness.heard();

    assertThat(liveness.tick(false, true)).isEqualTo(KEEPALIVE);
  }

  @Test
  void zeroTurnsBothOff() {
    Liveness off = new Liveness(Duration.ZERO, Duration.ZERO);

    assertThat(IntStream.range(0, 1000).mapToObj(tick -> off.tick(tick > 500, false)))
        .containsOnly(FINE);
  }
}
