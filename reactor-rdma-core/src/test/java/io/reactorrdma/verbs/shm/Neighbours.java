package io.reactorrdma.verbs.shm;

import io.reactorrdma.verbs.internal.VerbsProvider;
import java.time.Duration;

/** Makes providers that are to each other as processes are, each with a folder of its own. */
public final class Neighbours {
  private Neighbours() {}

  /** Returns a provider whose listeners look for their sockets every 20 ms. */
  public static VerbsProvider create() {
    return new ShmProvider(Duration.ofMillis(20));
  }
}
