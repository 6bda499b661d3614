package io.reactorrdma.channel;

import io.reactorrdma.fixtures.Fabric;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ShmCountsTest extends CountsContract {
  ShmCountsTest() {
    super(Fabric.shm());
  }

  @Override
  int systemCallsPerPost() {
    return 0;
  }

  @Override
  int readsPerWakeUp() {
    return 0;
  }

  /** Outside the lab this is short. */
  @Test
  @Override
  void aSleepingLoopMakesTwoSystemCallsForAMessage(@TempDir Path folder) throws IOException {
    super.aSleepingLoopMakesTwoSystemCallsForAMessage(folder);
  }
}
