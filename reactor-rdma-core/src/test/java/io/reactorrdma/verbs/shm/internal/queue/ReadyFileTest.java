package io.reactorrdma.verbs.shm.internal.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReadyFileTest {
  @TempDir Path folder;
  private ReadyFile owner;
  private ReadyFile sender;

  @BeforeEach
  void open() throws IOException {
    owner = ReadyFile.create(folder.resolve("ready"));
    sender = ReadyFile.open(folder.resolve("ready"));
  }

  @AfterEach
  void closingLeavesNoFile() {
    sender.close();
    owner.close();
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void eachMarkedSlotIsReportedOnce() {
    Random random = new Random(1);
    for (int round = 0; round < 500; round++) {
      Set<Integer> marked = new TreeSet<>();
      for (int i = random.nextInt(200); i > 0; i--) {
        int slot = random.nextInt(random.nextBoolean() ? 70 : ReadyFile.SLOTS);
        marked.add(slot);
        assertThat(sender.mark(slot)).isTrue();
      }
      List<Integer> taken = new ArrayList<>();
      owner.takeMarks(taken::add);
      assertThat(taken).containsExactlyElementsOf(marked);
    }
  }

  @Test
  void aProcessWakesTheOwnerOnceForAnArmingAndTurnsToItsSocketWhenThePipeIsFull() {
    int arming = 0;
    do {
      owner.arm(++arming);
    } while (sender.mark(1) && arming < 1 << 21);

    assertThat(arming).as("the wake-ups that the pipe held").isBetween(4096, 1 << 20);
    assertThat(sender.mark(2)).as("no second wake-up is needed").isTrue();
    owner.arm(++arming);
    assertThat(sender.mark(2)).isFalse();
  }
}
