package io.reactorrdma.client.resp;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.client.resp.internal.CallBuffers;
import io.reactorrdma.client.resp.internal.Commands;
import io.reactorrdma.client.resp.internal.ProbedCalls;
import io.reactorrdma.resp.RespValue;
import reactor.core.publisher.Mono;

/**
 * A connection that {@link RespClient#transaction} has lent to one caller. It may be used from any
 * thread until the caller's Mono ends.
 */
public final class Transaction {
  private final Loan<?> loan;
  private final ProbedCalls probed;

  Transaction(Loan<?> loan, ProbedCalls probed) {
    this.loan = loan;
    this.probed = probed;
  }

  /**
   * Sends a command on the lent connection, once for each subscription and in the order of the
   * subscriptions. It takes what {@link RespClient#call} takes, and {@code MULTI} and {@code WATCH}
   * too. The reply is signalled on the connection's event loop.
   *
   * <p>If a command is cancelled or times out before its reply, the connection is closed, so that
   * {@code EXEC} cannot run a transaction with a part missing. Commands never move to another
   * connection: once this one has closed, they fail with an {@link java.io.IOException}, and once
   * the loan has ended, with an {@link IllegalStateException}.
   *
   * @return the reply, or an error as from {@link RespClient#call}. The reply to an {@code EXEC}
   *     that a watched key has aborted is {@link RespValue#nil}
   * @throws IllegalArgumentException for an argument of another kind, or a command such as {@code
   *     SUBSCRIBE} or {@code SELECT} that the builder or another method stands for
   */
  public Mono<RespValue> call(String command, Object... arguments) {
    byte[][] words = Commands.words(command, arguments);
    String name = permittedName(command, words);
    return probed.around(
        CallBuffers.anyLarge(arguments)
            ? CallBuffers.forValue(arguments, buffers -> loan.call(name, words, buffers))
            : loan.call(name, words, null),
        command);
  }

  /**
   * Sends a command as {@link #call} does, and gives its reply as {@link RespClient#callForBuffer}
   * does: as a buffer that the subscriber must release.
   */
  public Mono<ByteBuf> callForBuffer(String command, Object... arguments) {
    byte[][] words = Commands.words(command, arguments);
    String name = permittedName(command, words);
    return CallBuffers.forBuffer(
        arguments, buffers -> probed.around(loan.call(name, words, buffers), command));
  }

  private static String permittedName(String command, byte[][] words) {
    String name = Commands.name(command);
    String advice = Commands.adviceAgainst(name, words);
    if (advice != null) {
      throw new IllegalArgumentException(command + " cannot be sent in a transaction; " + advice);
    }
    return name;
  }
}
