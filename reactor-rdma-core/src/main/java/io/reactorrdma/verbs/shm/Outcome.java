package io.reactorrdma.verbs.shm;

import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.internal.Opcode;

/** What a notice in a {@link QueueFile} says happened to its receive. */
enum Outcome {
  SENT(1, CompletionStatus.SUCCESS, Opcode.SEND),
  SENT_WITH_IMMEDIATE(2, CompletionStatus.SUCCESS, Opcode.SEND_WITH_IMMEDIATE),
  WRITTEN_WITH_IMMEDIATE(3, CompletionStatus.SUCCESS, Opcode.WRITE_WITH_IMMEDIATE),
  TOO_LONG(4, CompletionStatus.LOCAL_LENGTH_ERROR, Opcode.SEND),
  BAD_BUFFER(5, CompletionStatus.LOCAL_PROTECTION_ERROR, Opcode.SEND),
  SENT_WITH_INVALIDATE(6, CompletionStatus.SUCCESS, Opcode.SEND_WITH_INVALIDATE),
  DAMAGED(0, CompletionStatus.DEVICE_ERROR, Opcode.SEND);

  private static final Outcome[] ALL = values();

  final int code;
  final CompletionStatus status;
  final Opcode arrival;

  Outcome(int code, CompletionStatus status, Opcode arrival) {
    this.code = code;
    this.status = status;
    this.arrival = arrival;
  }

  static Outcome ofCode(int code) {
    for (Outcome outcome : ALL) {
      if (outcome.code == code) {
        return outcome;
      }
    }
    return DAMAGED;
  }

  static Outcome ofArrival(Opcode opcode) {
    if (opcode == Opcode.WRITE_WITH_IMMEDIATE) {
      return WRITTEN_WITH_IMMEDIATE;
    }
    if (opcode == Opcode.SEND_WITH_INVALIDATE) {
      return SENT_WITH_INVALIDATE;
    }
    return opcode.hasImmediate() ? SENT_WITH_IMMEDIATE : SENT;
  }
}
