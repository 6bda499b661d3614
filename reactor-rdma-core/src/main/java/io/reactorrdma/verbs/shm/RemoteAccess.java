package io.reactorrdma.verbs.shm;

import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Work;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Reads, writes and atomic operations on a peer's region, with a device's checks. */
final class RemoteAccess {
  private static final VarHandle LONG =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private RemoteAccess() {}

  /** Carries the request out for a peer whose protection domain is {@code domain}. */
  static CompletionStatus execute(Work work, ByteBuffer local, RegionFile target, int domain) {
    long offset = work.remoteAddress - target.address();
    if (!target.allows(domain, right(work.opcode), offset, work.length)) {
      return CompletionStatus.REMOTE_ACCESS_ERROR;
    }
    int at = (int) offset;
    if (work.opcode == Opcode.READ) {
      local.put(work.offset, target.data, at, work.length);
    } else if (!work.opcode.isAtomic()) {
      target.data.put(at, local, work.offset, work.length);
    } else if (work.length != Long.BYTES || work.remoteAddress % Long.BYTES != 0) {
      return CompletionStatus.REMOTE_INVALID_REQUEST;
    } else if (work.opcode == Opcode.ATOMIC_WRITE) {
      LONG.setVolatile(target.data, at, (long) LONG.get(local, work.offset));
    } else if (work.opcode == Opcode.FETCH_AND_ADD) {
      LONG.set(local, work.offset, (long) LONG.getAndAdd(target.data, at, work.operand));
    } else {
      LONG.set(
          local,
          work.offset,
          (long) LONG.compareAndExchange(target.data, at, work.operand, work.swap));
    }
    return CompletionStatus.SUCCESS;
  }

  private static int right(Opcode opcode) {
    return switch (opcode) {
      case READ -> RegionFile.REMOTE_READ;
      case COMPARE_AND_SWAP, FETCH_AND_ADD -> RegionFile.REMOTE_ATOMIC;
      default -> RegionFile.REMOTE_WRITE;
    };
  }
}
