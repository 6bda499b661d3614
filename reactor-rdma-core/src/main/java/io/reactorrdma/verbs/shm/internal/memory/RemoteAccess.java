package io.reactorrdma.verbs.shm.internal.memory;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Segments;
import io.reactorrdma.verbs.internal.Work;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads, writes and atomic operations on a peer's region, with a device's checks. */
public final class RemoteAccess {
  private static final Logger log = LoggerFactory.getLogger(RemoteAccess.class);
  private static final VarHandle LONG =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private RemoteAccess() {}

  /** Returns why a peer whose protection domain is {@code domain} refuses a request, or null. */
  public static @Nullable CompletionStatus refusal(Work work, RegionFile target, int domain) {
    if (!target.allows(
        domain, right(work.opcode), work.remoteAddress - target.address, work.length)) {
      return CompletionStatus.REMOTE_ACCESS_ERROR;
    }
    return work.opcode.isAtomic()
            && (work.length != Long.BYTES || work.remoteAddress % Long.BYTES != 0)
        ? CompletionStatus.REMOTE_INVALID_REQUEST
        : null;
  }

  /**
   * Carries out a request that is not refused, at an offset in the target's data. It throws if the
   * local memory has been taken away.
   */
  public static CompletionStatus execute(Work work, Segments target, long offset) {
    try {
      if (work.opcode == Opcode.READ) {
        LocalBytes.scatter(work, 0, work.length, target, offset);
      } else if (work.opcode.isAtomic()) {
        fetched(work, onWord(work.opcode, target, offset, operandOf(work), work.swap));
      } else {
        LocalBytes.gather(work, 0, work.length, target, offset, null);
      }
      return CompletionStatus.SUCCESS;
    } catch (IllegalStateException e) {
      if (reaches(target, offset + work.length - 1)) {
        throw e;
      }
      log.warn("Cannot reach a peer's memory: the file that it has registered was cut short");
      return CompletionStatus.REMOTE_ACCESS_ERROR;
    }
  }

  private static boolean reaches(Segments memory, long offset) {
    try {
      memory.probe(offset);
      return true;
    } catch (IllegalStateException gone) {
      return false;
    }
  }

  public static long operandOf(Work work) {
    if (work.opcode != Opcode.ATOMIC_WRITE) {
      return work.operand;
    }
    Segments local = requireNonNull(work.region).bytes();
    return (long) LONG.get(local.segment(work.offset), local.index(work.offset));
  }

  /** Gives an atomic operation the value that it found. */
  public static void fetched(Work work, long previous) {
    if (work.opcode.fetches()) {
      Segments local = requireNonNull(work.region).bytes();
      LONG.set(local.segment(work.offset), local.index(work.offset), previous);
    }
  }

  /** Does an atomic operation, and returns what the word held if the operation fetches that. */
  public static long onWord(Opcode opcode, Segments target, long offset, long operand, long swap) {
    return switch (opcode) {
      case FETCH_AND_ADD -> target.updateWord(offset, word -> word + operand);
      case COMPARE_AND_SWAP -> target.updateWord(offset, word -> word == operand ? swap : word);
      default -> {
        target.putWord(offset, operand);
        yield 0;
      }
    };
  }

  public static int right(Opcode opcode) {
    return switch (opcode) {
      case READ -> RegionFile.REMOTE_READ;
      case COMPARE_AND_SWAP, FETCH_AND_ADD -> RegionFile.REMOTE_ATOMIC;
      default -> RegionFile.REMOTE_WRITE;
    };
  }
}
