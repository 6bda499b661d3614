package io.reactorrdma.verbs.internal;

import io.reactorrdma.verbs.Access;
import java.io.IOException;
import java.util.Set;

/** Regions and queue pairs that may be used together. Close it after them. */
public interface ProtectionDomain {
  /** Allocates zeroed memory and registers it. */
  Region allocate(int length, Set<Access> access) throws IOException;

  void close();
}
