package io.reactorrdma.simulation;

import io.netty.channel.EventLoop;
import io.reactorrdma.internal.counters.ResourceTracker;

/** A handle of the simulated device, which knows when it is misused. */
abstract class Handle {
  final SimProvider provider;
  final World world;
  boolean closed;

  private final ResourceTracker.Kind kind;
  private final int serial;

  Handle(SimProvider provider, ResourceTracker.Kind kind) {
    this.provider = provider;
    this.world = provider.world;
    this.kind = kind;
    this.serial = world.nextSerial();
    provider.tracker().opened(kind);
    useOn(provider.control());
  }

  final void useOn(EventLoop thread) {
    world.check(!closed, "a freed handle was used");
    world.check(thread.inEventLoop(), "a verb ran on the wrong thread");
  }

  final void free() {
    useOn(provider.control());
    closed = true;
    provider.tracker().closed(kind);
  }

  /** So that the order of a hash table is the seed's too. */
  @Override
  public final int hashCode() {
    return serial;
  }

  @Override
  public final boolean equals(Object other) {
    return this == other;
  }
}
