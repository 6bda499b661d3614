package io.reactorrdma.endpoint.internal;

import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.budget.Lease;
import io.reactorrdma.verbs.Access;
import java.util.Set;

/** What lies behind a {@code MemoryRegion}. Thread-safe. */
public final class RegionMemory {
  /** Whose memory it is. */
  public enum Kind {
    ALLOCATED,
    PERSISTENT,
    BYTE_BUFFER,
    BYTE_BUF,
    FILE
  }

  public final RcConnection connection;
  public final Lease lease;
  public final Set<Access> access;
  public final Kind kind;
  public final ShadowedBytes bytes;

  RegionMemory(RcConnection connection, Lease lease, Set<Access> access, Kind kind) {
    this.connection = connection;
    this.lease = lease;
    this.access = access;
    this.kind = kind;
    this.bytes =
        new ShadowedBytes(
            lease.region().bytes(), kind != Kind.ALLOCATED && kind != Kind.PERSISTENT);
  }

  public static IllegalStateException closed() {
    return new IllegalStateException("The region, or its endpoint, is closed");
  }

  /** Starts a use of the lease, which the caller releases, or throws {@link #closed}. */
  public void acquire() {
    if (!lease.acquire()) {
      throw closed();
    }
  }

  /** Throws {@link IllegalStateException} if a {@code ByteBuf} has been freed or has moved. */
  public void checkIntact() {
    if (kind == Kind.BYTE_BUF) {
      acquire();
      try {
        lease.region().bytes().check();
      } finally {
        lease.release();
      }
    }
  }
}
