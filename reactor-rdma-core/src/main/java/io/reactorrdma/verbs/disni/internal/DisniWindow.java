package io.reactorrdma.verbs.disni.internal;

import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.internal.Window;

/** An {@code ibv_mw} of type 2, with what its bind will need. */
record DisniWindow(ResourceTracker tracker, long handle, int remoteKey, int accessFlags)
    implements Window {
  DisniWindow {
    tracker.opened(ResourceTracker.Kind.WINDOW);
  }

  @Override
  public void close() {
    tracker.closed(ResourceTracker.Kind.WINDOW);
    Errors.release("a memory window", () -> Native.destroyWindow(handle));
  }
}
