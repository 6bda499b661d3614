package io.reactorrdma.verbs.shm.internal.queue;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Child;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.shm.ShmProvider;
import io.reactorrdma.verbs.shm.internal.file.MappedFile;
import io.reactorrdma.verbs.shm.internal.file.ShmFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Random;

/** Corrupts this process's own shm queues, as a stray write would. */
public final class Damage {
  private Damage() {}

  private static ShmFolder folder() {
    ShmProvider provider = (ShmProvider) RdmaProvider.shm();
    return Fabric.on(
        provider.control(),
        () -> {
          ShmDomain domain = (ShmDomain) provider.allocateDomain();
          domain.close();
          return domain.folder;
        });
  }

  private static Path path(int number) {
    return folder().queueFile(folder().name(), number);
  }

  public static Path regionPath(int key) {
    return folder().regionFile(folder().name(), key);
  }

  /** Returns the size of the pages that this process's files really have. */
  public static long usedKib() {
    try (Child du = Child.start("du", "-sk", path(0).getParent().toString())) {
      return Long.parseLong(du.awaitSuccess().split("\\s", -1)[0]);
    }
  }

  /** Returns the top folder, which all of this user's processes share. */
  public static Path root() throws IOException {
    return ShmFolder.sharedRoot();
  }

  /** Overwrites the whole of a queue pair's file with noise. */
  public static void scramble(int queuePair, Random random) throws IOException {
    MappedFile file = MappedFile.open(path(queuePair), 1);
    byte[] noise = new byte[file.memory.capacity()];
    random.nextBytes(noise);
    file.memory.put(0, noise);
    file.close();
  }

  /** Forges the notice that a young queue pair expects next. */
  public static void forgeNotice(int queuePair, int outcome, int length, int immediate)
      throws IOException {
    QueueFile file = QueueFile.open(path(queuePair));
    int slot = 0;
    while (file.hasNotice(slot, slot + 1)) {
      slot++;
    }
    file.publishNotice(slot, slot + 1, outcome, length, immediate);
    file.close();
  }

  /** Returns the number of the shared receive queue on which a queue pair draws. */
  public static int sharedQueueOf(int queuePair) throws IOException {
    QueueFile file = QueueFile.open(path(queuePair));
    int number = file.sharedQueue();
    file.close();
    return number;
  }

  /** Takes shared receives and never uses them, as senders do that are killed at that moment. */
  public static void loseReceives(int sharedQueue, int count) throws IOException {
    SharedQueueFile file = SharedQueueFile.open(path(sharedQueue));
    for (int i = 0; i < count; i++) {
      file.take(new Receive());
    }
    file.close();
  }
}
