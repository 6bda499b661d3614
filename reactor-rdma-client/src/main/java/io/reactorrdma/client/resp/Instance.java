package io.reactorrdma.client.resp;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.internal.CallFrames;
import io.reactorrdma.resp.internal.HandshakeErrors;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;

/** One address of a service, and the connection for calls to it. Guarded by its balancer's lock. */
final class Instance {
  private static final Logger log = LoggerFactory.getLogger(RespClient.class);

  private final Balancer balancer;
  private final Settings settings;
  private final String name;
  private final Disposable.Swap attempt = Disposables.swap();
  private @Nullable CallConnection connection;
  private boolean dialling;
  private boolean reported;
  private int failures;
  private long connectedNs;

  Instance(Balancer balancer, Settings settings, String name) {
    this.balancer = balancer;
    this.settings = settings;
    this.name = name;
  }

  @Nullable CallConnection connection() {
    return connection;
  }

  boolean isDialling() {
    return dialling;
  }

  boolean isDown() {
    return connection == null && !dialling;
  }

  /** Connects after the backoff. The outcome comes on another thread. */
  void dialIfDown() {
    if (isDown()) {
      dialling = true;
      CallConnection fresh = new CallConnection(balancer);
      attempt.replace(
          Handshake.connect(settings, fresh, failures, handler -> negotiate(handler, fresh))
              .subscribe(handler -> onConnected(fresh), this::onFailure));
    }
  }

  private Mono<?> negotiate(CommandHandler handler, CallConnection fresh) {
    return handler
        .call(CallFrames.OPEN, CallFrames.VERSION)
        .map(CallWire::agreed)
        .onErrorResume(
            error -> error instanceof RespException refusal && meansNoCalls(refusal),
            error -> {
              log.info("{} has no service calls, so it answers in order and cannot stream", name);
              return Mono.just(CallWire.IN_ORDER);
            })
        .doOnNext(wire -> fresh.open(handler, wire));
  }

  private static boolean meansNoCalls(RespException refusal) {
    return !HandshakeErrors.isTemporary(refusal) && !refusal.code().equals("NOAUTH");
  }

  private void onConnected(CallConnection opened) {
    synchronized (balancer) {
      dialling = false;
      reported = false;
      connection = opened;
      connectedNs = System.nanoTime();
      if (attempt.isDisposed()) {
        withdraw();
      }
    }
    balancer.onConnected(opened);
  }

  private void onFailure(Throwable cause) {
    boolean news;
    synchronized (balancer) {
      dialling = false;
      failures++;
      news = !reported;
      reported = true;
    }
    if (news) {
      log.warn("Cannot reach {}, which gets no calls until it answers: {}", name, cause.toString());
    }
    balancer.onFailure(cause);
  }

  /** Lets go of a connection that takes no more calls, if it is this instance's. */
  void drop(CallConnection retired) {
    if (retired.equals(connection)) {
      connection = null;
      // A server that accepts and then closes at once must not be dialled in a tight loop.
      boolean lasted = System.nanoTime() - connectedNs > settings.maxBackoff().toNanos();
      failures = lasted ? 0 : failures + 1;
    }
  }

  /** Stops dialling, and lets the running calls end. */
  void withdraw() {
    attempt.dispose();
    CallConnection current = connection;
    try {
      if (current != null) {
        current.channel().eventLoop().execute(() -> current.retire(Long.MAX_VALUE));
      }
    } catch (RejectedExecutionException stopped) {
      log.debug("The event loop of {} has stopped", name, stopped);
    }
  }
}
