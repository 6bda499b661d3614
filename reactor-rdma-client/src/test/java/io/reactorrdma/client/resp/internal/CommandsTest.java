package io.reactorrdma.client.resp.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandsTest {
  @ParameterizedTest
  @CsvSource({
    "blpop a b 2, true, 2000",
    "BRPOP a 0, true,",
    "BRPOP a 0.0, true,",
    "BRPOP a 1e300, true,",
    "BRPOP a -1, true, 0",
    "BRPOP a soon, true, 0",
    "BRPOP, true, 0",
    "BLMOVE a b LEFT RIGHT 0.5, true, 500",
    "BRPOPLPUSH a b 3, true, 3000",
    "BZPOPMIN a 1, true, 1000",
    "BZPOPMAX a 1, true, 1000",
    "BLMPOP 4 1 a LEFT COUNT 9, true, 4000",
    "BZMPOP 0 1 a MIN, true,",
    "XREAD COUNT 5 block 70 STREAMS a $, true, 70",
    "XREAD STREAMS BLOCK 0, false, 0",
    "XREAD BLOCK, true, 0",
    "XREADGROUP GROUP BLOCK BLOCK STREAMS a >, false, 0",
    "XREADGROUP GROUP STREAMS me NOACK BLOCK 0 STREAMS a >, true,",
    "WAIT 1 250, false, 250",
    "WAITAOF 1 0 0, false,",
    "GET 0, false, 0"
  })
  void aCommandSaysWhetherAndHowLongItBlocks(String line, boolean dedicated, Long millis) {
    String[] parts = line.split(" ", -1);
    byte[][] words = Commands.words(parts[0], Arrays.stream(parts).skip(1).toArray());
    String name = Commands.name(parts[0]);

    assertThat(Commands.waitsForData(name, words)).isEqualTo(dedicated);
    assertThat(Commands.blockingNs(name, words))
        .isEqualTo(millis == null ? Commands.FOREVER : TimeUnit.MILLISECONDS.toNanos(millis));
  }
}
