package io.reactorrdma.client.resp;

import io.netty.channel.Channel;
import io.reactorrdma.client.internal.Connections;
import io.reactorrdma.client.resp.internal.Call;
import io.reactorrdma.client.resp.internal.CallBuffers;
import io.reactorrdma.client.resp.internal.Commands;
import io.reactorrdma.client.resp.internal.WaitingLine;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * A connection that serves one {@link Loan} at a time, and is never opened again once it has
 * closed. It follows what each loan leaves on the server, and closes instead of serving another if
 * anything is left. It always closes by a {@link #reset}, so that the server drops a blocked
 * command or an open transaction. Owned by its event loop, except where a method says otherwise.
 */
final class DedicatedConnection extends RespConnection {
  private final DedicatedConnections pool;
  private @Nullable Loan<?> borrower;

  /** When the oldest command became the oldest or, between loans, when the last loan ended. */
  private long sinceNs = System.nanoTime();

  private boolean inTransaction;
  private boolean changed;

  DedicatedConnection(DedicatedConnections pool, Channel channel) {
    super(pool.settings, channel);
    this.pool = pool;
  }

  @Override
  void onOpen() {
    pool.onOpen(this);
  }

  boolean isUsable() {
    return takesCalls() && Connections.isUsable(channel);
  }

  void lendTo(Loan<?> loan) {
    borrower = loan;
    loan.start(this);
  }

  /** Starts the time of the oldest command or, between loans, the time that this may stay idle. */
  void restartClock() {
    sinceNs = System.nanoTime();
    sweep(sinceNs);
  }

  /** The server answers in order, so a command's time starts when those before it are answered. */
  @Override
  void sweep(long nowNs) {
    Call oldest = sent.peekFirst();
    long limitNs = oldest == null ? settings.timeout().toNanos() : oldest.allowedNs;
    if (limitNs == Commands.FOREVER || (oldest == null && borrower != null)) {
      return;
    } else if (nowNs - sinceNs < limitNs) {
      sweeper.sweepBy(sinceNs + limitNs);
    } else if (oldest == null) {
      reset(null);
    } else {
      reset(new TimeoutException("an earlier command timed out"));
      oldest.timeOutSent();
    }
  }

  /** Ends a loan, unless it has ended already. Any thread. */
  void giveBack(Loan<?> loan) {
    onLoop(
        () -> {
          if (!loan.equals(borrower)) {
            return;
          }
          borrower = null;
          if (sent.isEmpty() && !inTransaction && !changed) {
            pool.release(this);
          } else {
            reset(new CancellationException("the loan of the connection ended"));
          }
        });
  }

  /** Returns a Mono that sends a command if {@code loan} still has this connection. Any thread. */
  Mono<RespValue> call(Loan<?> loan, String name, byte[][] words, @Nullable CallBuffers buffers) {
    long blockingNs = Commands.blockingNs(name, words);
    long allowedNs =
        blockingNs == Commands.FOREVER ? blockingNs : blockingNs + settings.timeout().toNanos();
    return Mono.create(
        sink -> {
          Call call = new Call(words, buffers, allowedNs, sink);
          sink.onCancel(
              () -> {
                call.dispose();
                onLoop(() -> onCancel(loan));
              });
          try {
            // Always queued, so that commands keep their order and none is sent inside a read.
            channel.eventLoop().execute(() -> sendFor(loan, call, name));
          } catch (RejectedExecutionException stopped) {
            WaitingLine.refuse(call, notSent());
          }
        });
  }

  /** Runs a task on the event loop: now if this is the loop, or if it has stopped. Any thread. */
  void onLoop(Runnable task) {
    if (!Loops.run(channel.eventLoop(), task)) {
      task.run();
    }
  }

  @Override
  public void dispose() {
    Loops.run(channel.eventLoop(), () -> reset(null));
  }

  /** A blocked command would wait on one instance for what is now pushed to another. */
  @Override
  void onRetired() {
    if (sent.stream().anyMatch(call -> call.allowedNs > settings.timeout().toNanos())) {
      reset(new IOException("the client has moved to another instance"));
    }
  }

  /** Nobody listens for pushes here, since they belong to no loan. */
  @Override
  boolean consume(RespValue value, @Nullable RespProtocolException tooLarge) {
    return value.plain() instanceof RespValue.Push;
  }

  @Override
  void onReply(Call call, RespValue reply) {
    if (call.is("MULTI") || call.is("WATCH")) {
      inTransaction = true;
    } else if (call.is("EXEC") || call.is("DISCARD")) {
      inTransaction &= reply.isError();
    } else if (call.is("UNWATCH")) {
      // Inside MULTI, the server only queues it.
      inTransaction &= !reply.equals(RespValue.ok());
    }
    restartClock();
  }

  @Override
  void onLost(ConnectionLostException error) {
    if (channel.closeFuture().isDone()) {
      pool.onClosed(this);
    } else {
      channel.closeFuture().addListener(closed -> pool.onClosed(this));
    }
  }

  private void sendFor(Loan<?> loan, Call call, String name) {
    if (!loan.equals(borrower)) {
      WaitingLine.refuse(
          call,
          new IllegalStateException(
              "This transaction has ended, so the command was not sent; make its commands part of"
                  + " the Mono that its function returns"));
    } else if (!call.claim()) {
      onCancel(loan);
    } else if (!isUsable() || loan.isCancelled()) {
      WaitingLine.refuse(call, notSent());
    } else if (sent.size() >= settings.maxPending()) {
      RejectedExecutionException full = settings.tooManyPending();
      reset(full);
      WaitingLine.refuse(call, full);
    } else {
      changed |= Commands.changesConnection(name, call.words());
      boolean oldest = sent.isEmpty();
      send(call);
      if (oldest) {
        restartClock();
      }
    }
  }

  private void onCancel(Loan<?> loan) {
    if (loan.equals(borrower)) {
      reset(new CancellationException("another command on the connection was cancelled"));
    }
  }

  private static IOException notSent() {
    return new IOException(
        "The lent connection has closed, so the command was not sent. A transaction cannot go on"
            + " over another connection: start it again");
  }
}
