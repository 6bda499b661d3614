package io.reactorrdma.connection.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.verbs.internal.Opcode;
import java.util.ArrayDeque;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FencesTest {
  private record Posted(Opcode opcode, boolean signalled) {}

  @Test
  void aRequestIsFencedExactlyWhenItFollowsAnUnfinishedFetchAndIsNoPartOfARunOfReads() {
    Opcode[] opcodes = Opcode.values();
    for (int seed = 0; seed < 200; seed++) {
      Random random = new Random(seed);
      Fences fences = new Fences();
      ArrayDeque<Posted> unfinished = new ArrayDeque<>();
      for (int step = 0; step < 200; step++) {
        if (random.nextBoolean() && unfinished.stream().anyMatch(Posted::signalled)) {
          while (!unfinished.element().signalled) {
            unfinished.remove();
          }
          unfinished.remove();
          fences.completed();
          continue;
        }
        Opcode opcode =
            random.nextInt(4) == 0 ? Opcode.READ : opcodes[random.nextInt(opcodes.length)];
        Posted next = new Posted(opcode, random.nextBoolean());
        boolean expected =
            unfinished.stream()
                .map(Posted::opcode)
                .filter(Opcode::fetches)
                .reduce((earlier, later) -> later)
                .filter(fetch -> fetch != Opcode.READ || opcode != Opcode.READ)
                .isPresent();

        assertThat(fences.add(opcode, next.signalled)).as("seed %d", seed).isEqualTo(expected);
        unfinished.add(next);
      }
    }
  }
}
