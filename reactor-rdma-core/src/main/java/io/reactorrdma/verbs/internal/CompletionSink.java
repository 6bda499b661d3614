package io.reactorrdma.verbs.internal;

import io.reactorrdma.verbs.CompletionStatus;

/** Takes completions without an object being made for each. It must not poll, post or throw. */
@FunctionalInterface
public interface CompletionSink {
  /**
   * Takes one completion. Arrival, length and immediate mean something only for a successful
   * receive.
   *
   * @param arrival what the peer did to use the receive
   * @param length the bytes that it sent or wrote
   * @param immediate its immediate value, if {@code arrival} has one, or the key that it
   *     invalidated
   * @param queuePair the number of the queue pair
   */
  void onCompletion(
      long id, CompletionStatus status, Opcode arrival, int length, int immediate, int queuePair);
}
