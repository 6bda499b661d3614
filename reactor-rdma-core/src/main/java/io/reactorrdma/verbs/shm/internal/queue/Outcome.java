package io.reactorrdma.verbs.shm.internal.queue;

import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.internal.Opcode;

/**
 * What a notice in a {@link QueueFile} says happened to its receive. Its code is its place here.
 */
enum Outcome {
  DAMAGED(CompletionStatus.DEVICE_ERROR, Opcode.SEND),
  SENT(CompletionStatus.SUCCESS, Opcode.SEND),
  SENT_WITH_IMMEDIATE(CompletionStatus.SUCCESS, Opcode.SEND_WITH_IMMEDIATE),
  WRITTEN_WITH_IMMEDIATE(CompletionStatus.SUCCESS, Opcode.WRITE_WITH_IMMEDIATE),
  TOO_LONG(CompletionStatus.LOCAL_LENGTH_ERROR, Opcode.SEND),
  BAD_BUFFER(CompletionStatus.LOCAL_PROTECTION_ERROR, Opcode.SEND),
  SENT_WITH_INVALIDATE(CompletionStatus.SUCCESS, Opcode.SEND_WITH_INVALIDATE);

  private static final Outcome[] ALL = values();

  @SuppressWarnings("EnumOrdinal")
  final int code = ordinal();

  final CompletionStatus status;
  final Opcode arrival;

  Outcome(CompletionStatus status, Opcode arrival) {
    this.status = status;
    this.arrival = arrival;
  }

  static Outcome ofCode(int code) {
    return code < ALL.length ? ALL[code] : DAMAGED;
  }

  static Outcome ofArrival(Opcode opcode) {
    return switch (opcode) {
      case WRITE_WITH_IMMEDIATE -> WRITTEN_WITH_IMMEDIATE;
      case SEND_WITH_IMMEDIATE -> SENT_WITH_IMMEDIATE;
      case SEND_WITH_INVALIDATE -> SENT_WITH_INVALIDATE;
      default -> SENT;
    };
  }
}
