package io.reactorrdma.compatibility.peer;

import io.reactorrdma.endpoint.RdmaSettings;
import java.time.Duration;

/** The settings that change what an end puts on the wire, or in the files that shm shares. */
enum Mode {
  /** Private queues, and the sliding window once the first window is used up. */
  DEFAULT,
  /** Valkey's protocol alone, in which the window is offered again after each lap. */
  FIXED_WINDOW,
  /** One receive queue and one send pool for all the connections of a loop. */
  SHARED,
  /** The loop never spins, so the peer has to wake it for each message. */
  SLEEPING,
  SHARED_SLEEPING;

  RdmaSettings apply(RdmaSettings defaults) {
    // A busy machine, or the lab's emulated one, must not pass for a dead peer.
    Duration patience = Duration.ofMinutes(2);
    RdmaSettings settings = defaults.withConnectTimeout(patience).withDeadPeerTimeout(patience);
    return switch (this) {
      case DEFAULT -> settings;
      case FIXED_WINDOW -> settings.withSlidingWindow(false);
      case SHARED -> settings.withSharedPool(1 << 20).withWindowMemory(64 * 1024);
      case SLEEPING -> settings.withSpinTime(Duration.ZERO);
      case SHARED_SLEEPING -> SHARED.apply(defaults).withSpinTime(Duration.ZERO);
    };
  }
}
