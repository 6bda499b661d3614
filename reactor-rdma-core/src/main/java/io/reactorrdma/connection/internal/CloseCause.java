package io.reactorrdma.connection.internal;

import io.reactorrdma.verbs.CompletionStatus;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Why a connection ends. The completion that tells what went wrong can come after those that it
 * flushed, and after the disconnect with which the peer answered it, so a vague cause may be
 * replaced by a better one. Owned by the connection's loop.
 */
final class CloseCause {
  private CompletionStatus worstStatus = CompletionStatus.SUCCESS;
  private @Nullable IOException failure;
  private boolean vague;

  void note(CompletionStatus status) {
    if (status != CompletionStatus.SUCCESS
        && (worstStatus == CompletionStatus.SUCCESS || worstStatus == CompletionStatus.FLUSHED)) {
      worstStatus = status;
    }
  }

  /** Returns the first status that was an error, or else FLUSHED, or else SUCCESS. */
  CompletionStatus worstStatus() {
    return worstStatus;
  }

  /** Returns whether the completions say more than the cause that there is. */
  boolean completionsExplain() {
    return worstStatus != CompletionStatus.SUCCESS
        && worstStatus != CompletionStatus.FLUSHED
        && (failure == null || vague);
  }

  void set(@Nullable IOException failure) {
    this.failure = failure;
  }

  void setIfOrderly(@Nullable IOException failure) {
    if (this.failure == null) {
      this.failure = failure;
    }
  }

  void setFromCompletions(IOException failure) {
    this.failure = failure;
    this.vague = worstStatus == CompletionStatus.FLUSHED;
  }

  /** Returns the failure, or null for an orderly close. */
  @Nullable IOException failure() {
    return failure;
  }

  /** Returns what to tell a peer that is waiting for an answer. */
  String reason() {
    return failure == null ? "" : String.valueOf(failure.getMessage());
  }
}
