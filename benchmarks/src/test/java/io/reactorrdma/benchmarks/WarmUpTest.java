package io.reactorrdma.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WarmUpTest {
  private int slices;
  private long compiledNs;

  @ParameterizedTest
  @CsvSource({
    "0 0 400, 10000, 2, true",
    "400 0 30 24 0 400, 10000, 5, true",
    "400 400 0 0, 1200, 3, false",
  })
  void itEndsAfterTwoQuietSlicesInARowOrWhenTheTimeIsUp(
      String compilingMs, long mostMs, int expectedSlices, boolean quiet)
      throws IOException, InterruptedException {
    List<String> each = List.of(compilingMs.split(" ", -1));
    Contender.Trial trial =
        millis -> {
          compiledNs += Long.parseLong(each.get(slices++)) * 1_000_000;
          return new Sample(1, millis);
        };

    assertThat(WarmUp.untilQuiet(trial, () -> compiledNs, mostMs)).isEqualTo(quiet);
    assertThat(slices).isEqualTo(expectedSlices);
  }
}
