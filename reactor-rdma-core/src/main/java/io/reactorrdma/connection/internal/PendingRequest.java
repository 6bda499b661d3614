package io.reactorrdma.connection.internal;

import io.netty.util.concurrent.Future;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connection request that awaits an answer. The first to {@link #claim} it gives the answer; if
 * nobody does in time, or the client gives up, it is rejected. Thread-safe.
 */
public final class PendingRequest {
  private static final Logger log = LoggerFactory.getLogger(PendingRequest.class);

  final boolean listensOnEveryCard;

  private final VerbsProvider provider;
  private final CmId id;
  private final CmEvent request;
  private final InetSocketAddress local;
  private final InetSocketAddress remote;
  private final Consumer<PendingRequest> onClaimed;
  private final Runnable onFinished;
  private final Runnable disown;
  private final AtomicBoolean claimed = new AtomicBoolean();

  // The control thread's.
  private @Nullable Future<?> deadline;
  private @Nullable CmEvent lastWord;

  /** Control thread. */
  PendingRequest(
      VerbsProvider provider,
      CmId id,
      CmEvent request,
      boolean listensOnEveryCard,
      Consumer<PendingRequest> onClaimed,
      Runnable onFinished)
      throws IOException {
    this.provider = provider;
    this.id = id;
    this.request = request;
    this.listensOnEveryCard = listensOnEveryCard;
    this.local = id.localAddress();
    this.remote = id.remoteAddress();
    this.onClaimed = onClaimed;
    this.onFinished = onFinished;
    this.disown = provider.tracker().owners().add(() -> reject("the server is closing"));
  }

  /** Control thread. */
  void awaitAnswer(Duration limit) {
    id.onEvent(
        event -> {
          if (ConnectionStateMachine.Input.of(event.type()) == ConnectionStateMachine.Input.END) {
            lastWord = event;
            reject("");
          }
        });
    if (!limit.isZero()) {
      deadline =
          provider
              .control()
              .schedule(
                  () -> reject("the server did not answer the request in time"),
                  limit.toNanos(),
                  TimeUnit.NANOSECONDS);
    }
  }

  /** Returns true to the first caller, who must then give it to {@link RcConnection#adopt}. */
  public boolean claim() {
    if (!claimed.compareAndSet(false, true)) {
      return false;
    }
    onClaimed.accept(this);
    return true;
  }

  public boolean isClaimed() {
    return claimed.get();
  }

  /** Control thread: passes the identifier on, with any event that came since the claim. */
  CmId handOver(Consumer<CmEvent> events) {
    cancelDeadline();
    id.onEvent(events);
    if (lastWord != null) {
      events.accept(lastWord);
    }
    return id;
  }

  /** Rejects the request, and completes with false if it had been claimed already. */
  public CompletableFuture<Boolean> reject(String reason) {
    return reject(RejectReason.encode(reason));
  }

  public CompletableFuture<Boolean> reject(byte[] privateData) {
    if (!claim()) {
      return CompletableFuture.completedFuture(false);
    }
    return provider.submit(
        () -> {
          cancelDeadline();
          sendRejection(privateData);
          id.close();
          finished();
          return true;
        });
  }

  /** Control thread. */
  void sendRejection(byte[] privateData) {
    try {
      id.reject(privateData);
    } catch (IOException e) {
      log.debug("Cannot reject {}; it has probably gone", remote, e);
    }
  }

  /** Says that the request was rejected, or that its connection has been released. */
  void finished() {
    onFinished.run();
    disown.run();
  }

  private void cancelDeadline() {
    if (deadline != null) {
      deadline.cancel(false);
    }
  }

  public VerbsProvider provider() {
    return provider;
  }

  public CmEvent request() {
    return request;
  }

  public InetSocketAddress localAddress() {
    return local;
  }

  public InetSocketAddress remoteAddress() {
    return remote;
  }
}
