package io.reactorrdma.verbs.disni.internal;

import io.netty.channel.EventLoop;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Closed identifiers whose peers have yet to answer the disconnect. Linux stops repeating that once
 * the identifier is destroyed, and a peer that missed it would take an orderly close for a death.
 * Owned by the control thread.
 */
final class DisconnectingIds {
  private static final int MAX_IDS = 1024;

  /** Long enough for Linux to send it twice more. */
  private static final int SECONDS = 10;

  private final Supplier<EventLoop> control;
  private final Map<DisniId, Future<?>> deadlines = new HashMap<>();

  DisconnectingIds(Supplier<EventLoop> control) {
    this.control = control;
  }

  /** Takes the identifier over, and destroys it at once if there is no room. */
  void add(DisniId id) {
    if (deadlines.size() == MAX_IDS) {
      id.destroy();
      return;
    }
    deadlines.put(id, control.get().schedule(() -> destroy(id), SECONDS, TimeUnit.SECONDS));
    id.disconnect();
    id.onEvent(
        event -> {
          if (!id.isConnected()) {
            destroy(id);
          }
        });
  }

  void destroyAll() {
    List.copyOf(deadlines.keySet()).forEach(this::destroy);
  }

  private void destroy(DisniId id) {
    Future<?> deadline = deadlines.remove(id);
    if (deadline != null) {
      deadline.cancel(false);
      id.destroy();
    }
  }
}
