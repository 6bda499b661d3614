package io.reactorrdma.verbs.disni;

import io.reactorrdma.verbs.internal.Census;
import io.reactorrdma.verbs.internal.Window;

/** An {@code ibv_mw} of type 2, with what its bind will need. */
record DisniWindow(Census census, long handle, int remoteKey, int accessFlags) implements Window {
  DisniWindow {
    census.opened(Census.Kind.WINDOW);
  }

  @Override
  public void close() {
    census.closed(Census.Kind.WINDOW);
    Errors.release("a memory window", () -> Native.destroyWindow(handle));
  }
}
