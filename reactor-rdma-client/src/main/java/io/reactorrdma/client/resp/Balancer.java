package io.reactorrdma.client.resp;

import io.netty.channel.Channel;
import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.Resubscription;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Spreads service calls over a server's instances, and holds the calls while none is connected. It
 * dials and looks names up only while it is used. Thread-safe. No caller's code runs under its
 * lock.
 */
final class Balancer {
  private static final long LOOKUP_PERIOD_NS = TimeUnit.SECONDS.toNanos(5);

  /** How long the first calls wait for slower instances, so that one does not get them all. */
  private static final long GATHER_MS = 100;

  final Settings settings;
  final Pushes pushes;
  final AtomicInteger pending = new AtomicInteger();

  private final Addresses addresses;
  private final Set<CallConnection> open = ConcurrentHashMap.newKeySet();
  private final AtomicInteger turn = new AtomicInteger();
  private final Map<@Nullable SocketAddress, Instance> instances = new LinkedHashMap<>();

  /** Calls that have no connection, each with its timer. */
  private final Map<ServiceCall, Disposable> waiting = new LinkedHashMap<>();

  private volatile CallConnection[] ready = {};
  private volatile boolean someAreDown = true;
  private volatile long nextLookupNs = System.nanoTime();
  private boolean lookingUp;
  private boolean everConnected;
  private boolean disposed;
  private @Nullable Throwable lastFailure;

  Balancer(Settings settings, Addresses addresses, Pushes pushes) {
    this.settings = settings;
    this.addresses = addresses;
    this.pushes = pushes;
    if (addresses.isEmpty()) {
      instances.put(null, new Instance(this, settings, "the server"));
    }
  }

  Mono<RespValue> request(byte[][] words, Map<String, String> headers) {
    return Mono.create(
        sink -> {
          ServiceCall call = new ServiceCall.Single(this, words, headers, sink);
          int others = pending.getAndIncrement();
          sink.onCancel(call::cancel);
          submit(call, others);
        });
  }

  Flux<RespValue> stream(byte[][] words, Map<String, String> headers) {
    return Flux.create(
        sink -> {
          ServiceCall.Stream call = new ServiceCall.Stream(this, words, headers, sink);
          int others = pending.getAndIncrement();
          sink.onCancel(call::cancel).onRequest(call::request);
          submit(call, others);
        });
  }

  private void submit(ServiceCall call, int others) {
    if (others >= settings.maxPending()) {
      ReconnectingConnection.refuse(call::fail, settings.tooManyPending());
      return;
    }
    if (ready.length > 0 && (someAreDown || isLookupDue())) {
      dialMissing();
    }
    dispatch(call);
  }

  /** Gives a call that no server has started to a connection, now or when there is one. */
  void dispatch(ServiceCall call) {
    CallConnection chosen = call.isOver() ? null : choose();
    while (chosen == null) {
      if (hold(call)) {
        return;
      }
      chosen = choose();
    }
    chosen.send(call);
  }

  /** Takes the connection with the fewest calls, in turn among equals, and a suspect one last. */
  private @Nullable CallConnection choose() {
    CallConnection[] all = ready;
    if (all.length <= 1) {
      return all.length == 0 ? null : all[0];
    }
    int first = turn.getAndIncrement();
    CallConnection best = null;
    long least = Long.MAX_VALUE;
    for (int i = 0; i < all.length; i++) {
      CallConnection each = all[Math.floorMod(first + i, all.length)];
      long cost = each.load.get() + (each.isSuspect() ? 1L << 32 : 0);
      if (cost < least) {
        best = each;
        least = cost;
      }
    }
    return best;
  }

  /** Returns false if a connection has just become ready. */
  private synchronized boolean hold(ServiceCall call) {
    if (call.isOver()) {
      return true;
    } else if (disposed) {
      Resubscription.afterPause(() -> call.fail(ReconnectingConnection.disposedError()));
      return true;
    } else if (ready.length > 0) {
      return false;
    }
    long leftNs = call.sendBy.remaining().toNanos();
    Runnable expire = () -> expire(call);
    waiting.put(call, LibrarySchedulers.PARALLEL.schedule(expire, leftNs, TimeUnit.NANOSECONDS));
    if (waiting.size() == 1) {
      dialMissing();
    }
    return true;
  }

  private void expire(ServiceCall call) {
    Throwable cause;
    synchronized (this) {
      if (waiting.remove(call) == null) {
        return;
      }
      cause = lastFailure;
    }
    call.timeOut(
        "it was not sent, as there is no connection"
            + (cause == null ? "" : ": " + cause.getMessage()));
  }

  synchronized void forget(ServiceCall call) {
    Disposable timer = waiting.remove(call);
    if (timer != null) {
      timer.dispose();
    }
  }

  private boolean isLookupDue() {
    return !addresses.isEmpty() && System.nanoTime() - nextLookupNs >= 0;
  }

  private synchronized void dialMissing() {
    if (disposed) {
      return;
    }
    someAreDown = false;
    instances.values().forEach(Instance::dialIfDown);
    if (!lookingUp && (instances.isEmpty() || isLookupDue())) {
      lookingUp = true;
      nextLookupNs = System.nanoTime() + LOOKUP_PERIOD_NS;
      addresses.resolve(this::onFound, this::onLookupFailed);
    }
  }

  private synchronized void onFound(Collection<? extends SocketAddress> found) {
    lookingUp = false;
    for (SocketAddress gone : new ArrayList<>(instances.keySet())) {
      if (!found.contains(gone)) {
        Objects.requireNonNull(instances.remove(gone)).withdraw();
      }
    }
    for (SocketAddress address : found) {
      instances.computeIfAbsent(
          address,
          a ->
              new Instance(this, settings.withConnector(addresses.connect(address)), "" + address));
    }
    dialMissing();
  }

  /** The instances that are known stay, since they may well outlive their name server. */
  private void onLookupFailed(Throwable cause) {
    synchronized (this) {
      lookingUp = false;
    }
    onFailure(cause);
  }

  /** Reports that an instance has connected. */
  void onConnected(CallConnection connection) {
    boolean gathering;
    synchronized (this) {
      open.add(connection);
      if (disposed || connection.isRetired()) {
        connection.channel().close().addListener(closed -> open.remove(connection));
        onRetired(connection);
        return;
      }
      gathering = !everConnected && instances.values().stream().anyMatch(Instance::isDialling);
    }
    if (gathering) {
      LibrarySchedulers.PARALLEL.schedule(this::startUsing, GATHER_MS, TimeUnit.MILLISECONDS);
    } else {
      startUsing();
    }
  }

  private void startUsing() {
    List<ServiceCall> calls;
    synchronized (this) {
      everConnected = true;
      lastFailure = null;
      listReady();
      calls = takeWaiting();
    }
    calls.forEach(this::dispatch);
  }

  /** Reports that an instance could not be reached. */
  void onFailure(Throwable cause) {
    List<ServiceCall> calls = List.of();
    synchronized (this) {
      someAreDown = true;
      lastFailure = cause;
      if (waiting.isEmpty()) {
        return;
      } else if (everConnected && !Handshake.isFinal(cause)) {
        dialMissing();
      } else if (!lookingUp && instances.values().stream().allMatch(Instance::isDown)) {
        // A server that has never answered is more likely a wrong address than an outage.
        calls = takeWaiting();
      }
    }
    calls.forEach(call -> call.fail(cause));
  }

  /** Reports that a connection takes no more calls. */
  synchronized void onRetired(CallConnection connection) {
    instances.values().forEach(instance -> instance.drop(connection));
    someAreDown = true;
    if (everConnected) {
      listReady();
    }
    if (!waiting.isEmpty()) {
      dialMissing();
    }
  }

  void onClosed(CallConnection connection) {
    open.remove(connection);
  }

  Optional<Channel> anyChannel() {
    return Optional.ofNullable(choose()).map(CallConnection::channel);
  }

  void dispose() {
    List<ServiceCall> calls;
    synchronized (this) {
      disposed = true;
      instances.values().forEach(Instance::withdraw);
      instances.clear();
      listReady();
      calls = takeWaiting();
    }
    open.forEach(connection -> connection.channel().close());
    calls.forEach(call -> call.fail(ReconnectingConnection.disposedError()));
  }

  private void listReady() {
    ready =
        instances.values().stream()
            .map(Instance::connection)
            .filter(Objects::nonNull)
            .toArray(CallConnection[]::new);
  }

  private List<ServiceCall> takeWaiting() {
    List<ServiceCall> calls = new ArrayList<>(waiting.keySet());
    waiting.values().forEach(Disposable::dispose);
    waiting.clear();
    return calls;
  }
}
