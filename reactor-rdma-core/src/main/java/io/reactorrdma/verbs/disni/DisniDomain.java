package io.reactorrdma.verbs.disni;

import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvPd;
import com.ibm.disni.verbs.impl.NatIbvMr;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.internal.Census;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.Region;
import java.io.IOException;
import java.util.Set;

/** An {@code ibv_pd}. Owned by the control thread. */
final class DisniDomain implements ProtectionDomain {
  private final Census census;
  private final IbvPd domain;

  DisniDomain(Census census, IbvPd domain) {
    this.census = census;
    this.domain = domain;
    census.opened(Census.Kind.DOMAIN);
  }

  long handle() {
    return Native.handle(domain);
  }

  // DiSNI's own regMr would make every user pass a JVM flag, for the sake of a scratch buffer.
  @Override
  public Region allocate(int length, Set<Access> access) throws IOException {
    int flags = 0;
    for (Access right : access) {
      flags |= flags(right);
    }
    long address = Errors.check(Native.mapMemory(length), "allocate " + length + " bytes");
    try {
      int[] keys = new int[3];
      long region =
          Errors.checkPinning(
              Native.registerMemory(handle(), address, length, flags, keys),
              "pin " + length + " bytes");
      return new DisniRegion(
          census,
          new NatIbvMr(
              region, domain.getContext(), address, length, flags, keys[0], keys[1], keys[2]));
    } catch (IOException e) {
      Native.unmapMemory(address, length);
      throw e;
    }
  }

  private static int flags(Access right) {
    return switch (right) {
      case LOCAL_WRITE -> IbvMr.IBV_ACCESS_LOCAL_WRITE;
      case REMOTE_WRITE -> IbvMr.IBV_ACCESS_LOCAL_WRITE | IbvMr.IBV_ACCESS_REMOTE_WRITE;
      case REMOTE_READ -> IbvMr.IBV_ACCESS_REMOTE_READ;
    };
  }

  @Override
  public void close() {
    census.closed(Census.Kind.DOMAIN);
    Errors.release("a protection domain", domain::deallocPd);
  }
}
