package io.reactorrdma.client.resp;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.channel.Channel;
import io.reactorrdma.client.internal.Connections;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * A connection that serves one {@link Loan} at a time, and is never opened again once it has
 * closed. It follows what each loan leaves on the server, and closes instead of serving another if
 * anything is left. Owned by its event loop, except where a method says otherwise.
 */
final class DedicatedConnection implements CommandHandler.Owner {
  /**
   * A command that has been sent and not answered.
   *
   * @param transactions how many commands that start a transaction had been sent, up to this one
   */
  private record Unanswered(Call call, String name, long blockingNs, long transactions) {}

  private final DedicatedConnections pool;
  private final Settings settings;
  private final ArrayDeque<Unanswered> unanswered = new ArrayDeque<>(2);

  @SuppressWarnings("NullAway.Init") // Set when the handshake ends, before the pool uses this.
  private volatile CommandHandler handler;

  private @Nullable Loan<?> borrower;

  /** The oldest command's timeout or, between loans, the end of the idle time. */
  private @Nullable Future<?> timer;

  private long transactionsStarted;
  private long transactionsEnded;
  private boolean changed;
  private boolean closing;

  DedicatedConnection(DedicatedConnections pool, Settings settings) {
    this.pool = pool;
    this.settings = settings;
  }

  @Override
  public void onOpen(CommandHandler opened) {
    handler = opened;
    pool.onOpen(this);
  }

  /** Any thread. */
  Channel channel() {
    return handler.channel();
  }

  boolean isUsable() {
    return !closing && handler.takesCalls() && Connections.isUsable(channel());
  }

  void lendTo(Loan<?> loan) {
    stopTimer();
    borrower = loan;
    loan.start(this);
  }

  /** Closes this unless it is lent again within the client's timeout. */
  void startIdling() {
    startTimer(settings.timeout().toNanos(), () -> close(null));
  }

  /** Ends a loan, unless it has ended already. Any thread. */
  @SuppressWarnings("ReferenceEquality")
  void giveBack(Loan<?> loan) {
    onLoop(
        () -> {
          if (borrower != loan) {
            return;
          }
          borrower = null;
          if (unanswered.isEmpty() && transactionsEnded == transactionsStarted && !changed) {
            pool.release(this);
          } else {
            close(new CancellationException("the loan of the connection ended"));
          }
        });
  }

  /** Returns a Mono that sends a command if {@code loan} still has this connection. Any thread. */
  Mono<RespValue> call(Loan<?> loan, String name, byte[][] words, @Nullable CallBuffers buffers) {
    return Mono.create(
        sink -> {
          Call call = new Call(words, buffers, settings.timeout(), sink);
          // Always queued, so that commands keep their order and none is sent inside a read.
          Runnable send = () -> send(loan, call, name, words);
          sink.onCancel(
              () -> {
                call.dispose();
                onLoop(() -> onCancel(loan));
              });
          try {
            channel().eventLoop().execute(send);
          } catch (RejectedExecutionException stopped) {
            WaitingLine.refuse(call, notSent());
          }
        });
  }

  /** Closes at once, so that the server drops a blocked command or an open transaction. */
  void close(@Nullable Throwable cause) {
    if (!closing) {
      closing = true;
      stopTimer();
      handler.reset(cause);
    }
  }

  /** Runs a task on the event loop: now if this is the loop, or if it has stopped. Any thread. */
  void onLoop(Runnable task) {
    if (channel().eventLoop().inEventLoop()) {
      task.run();
      return;
    }
    try {
      channel().eventLoop().execute(task);
    } catch (RejectedExecutionException stopped) {
      task.run();
    }
  }

  /** A blocked command would wait on one instance for what is now pushed to another. */
  @Override
  public void onRetired(CommandHandler retired) {
    if (unanswered.stream().anyMatch(command -> command.blockingNs > 0)) {
      close(new IOException("the client has moved to another instance"));
    }
  }

  /** Nobody listens for pushes here, since they belong to no loan. */
  @Override
  public boolean consume(RespValue value) {
    return value.plain() instanceof RespValue.Push;
  }

  @Override
  public boolean consumeOversized(RespValue head, RespProtocolException error) {
    return consume(head);
  }

  @Override
  public void onReply(RespValue reply) {
    Unanswered command = unanswered.pollFirst();
    if (command == null) {
      return; // It answers the handshake.
    }
    if (endsTransaction(command.name, reply)) {
      transactionsEnded = command.transactions;
    }
    timeOldest();
  }

  @Override
  public void onLost(CommandHandler lost, int unansweredCalls) {
    stopTimer();
    if (lost.channel().closeFuture().isDone()) {
      pool.onClosed(this);
    } else {
      lost.channel().closeFuture().addListener(closed -> pool.onClosed(this));
    }
  }

  /** Inside {@code MULTI}, the server only queues an {@code UNWATCH}. */
  private static boolean endsTransaction(String name, RespValue reply) {
    return switch (name) {
      case "EXEC", "DISCARD" -> !reply.isError();
      case "UNWATCH" -> reply.equals(RespValue.ok());
      default -> false;
    };
  }

  @SuppressWarnings("ReferenceEquality")
  private void send(Loan<?> loan, Call call, String name, byte[][] words) {
    if (borrower != loan) {
      WaitingLine.refuse(
          call,
          new IllegalStateException(
              "This transaction has ended, so the command was not sent; make its commands part of"
                  + " the Mono that its function returns"));
    } else if (!call.claim()) {
      onCancel(loan);
    } else if (!isUsable() || loan.isCancelled()) {
      WaitingLine.refuse(call, notSent());
    } else if (unanswered.size() >= settings.maxPending()) {
      RejectedExecutionException full = settings.tooManyPending();
      close(full);
      WaitingLine.refuse(call, full);
    } else {
      transactionsStarted += Commands.startsTransaction(name) ? 1 : 0;
      changed |= Commands.changesConnection(name, words);
      unanswered.addLast(
          new Unanswered(call, name, Commands.blockingNs(name, words), transactionsStarted));
      if (unanswered.size() == 1) {
        timeOldest();
      }
      handler.send(call);
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private void onCancel(Loan<?> loan) {
    if (borrower == loan) {
      close(new CancellationException("another command on the connection was cancelled"));
    }
  }

  /** The server answers in order, so a command's time starts when those before it are answered. */
  private void timeOldest() {
    stopTimer();
    Unanswered oldest = unanswered.peekFirst();
    if (oldest != null && oldest.blockingNs != Commands.FOREVER) {
      Duration limit = settings.timeout().plusNanos(oldest.blockingNs);
      startTimer(
          limit.toNanos(),
          () -> {
            close(new TimeoutException("an earlier command timed out"));
            oldest.call.timeOut(limit, "it was sent, and may have run");
          });
    }
  }

  private void startTimer(long delayNs, Runnable action) {
    stopTimer();
    timer = channel().eventLoop().schedule(action, delayNs, NANOSECONDS);
  }

  private void stopTimer() {
    if (timer != null) {
      timer.cancel(false);
      timer = null;
    }
  }

  private static IOException notSent() {
    return new IOException(
        "The lent connection has closed, so the command was not sent. A transaction cannot go on"
            + " over another connection: start it again");
  }
}
