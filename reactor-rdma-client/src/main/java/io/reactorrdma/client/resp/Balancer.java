package io.reactorrdma.client.resp;

import io.netty.channel.Channel;
import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.resp.RespValue;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Spreads service calls over a server's instances, and holds the calls while none is connected. It
 * dials and looks names up only while it is used. If the servers have no service calls, it sends
 * ordinary commands instead. Thread-safe. No caller's code runs under its lock.
 */
final class Balancer {
  private static final long LOOKUP_PERIOD_NS = TimeUnit.SECONDS.toNanos(5);

  /** How long the first calls wait for slower instances, so that one does not get them all. */
  private static final long GATHER_MS = 100;

  final Settings settings;
  final Pushes pushes;
  final SharedConnection commands;
  final AtomicInteger pending = new AtomicInteger();

  private final Addresses addresses;
  private final Function<byte[][], Mono<RespValue>> asCommand;
  private final WaitingLine<ServiceCall> waiting;
  private final Set<CallConnection> open = ConcurrentHashMap.newKeySet();
  private final AtomicInteger turn = new AtomicInteger();
  private final Map<SocketAddress, Instance> instances = new LinkedHashMap<>();

  private volatile CallConnection[] ready = {};
  private volatile long nextLookupNs = System.nanoTime();
  private boolean lookingUp;
  private boolean started;
  private boolean disposed;

  Balancer(
      Settings settings,
      Addresses addresses,
      Pushes pushes,
      SharedConnection commands,
      Function<byte[][], Mono<RespValue>> asCommand) {
    this.settings = settings;
    this.addresses = addresses;
    this.pushes = pushes;
    this.commands = commands;
    this.asCommand = asCommand;
    this.waiting = new WaitingLine<>(settings, this::whyWaiting);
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
      WaitingLine.refuse(call, settings.tooManyPending());
      return;
    }
    if (call.startedNs - nextLookupNs >= 0) {
      lookUp();
    }
    dispatch(call);
  }

  /** Gives a call that no server has started to a connection, now or when there is one. */
  void dispatch(ServiceCall call) {
    if (call.isOver()) {
      return;
    }
    CallConnection chosen = choose();
    if (chosen != null) {
      chosen.send(call);
    } else if (anyIsPlain()) {
      call.sendAs(asCommand.apply(call.words));
    } else if (waiting.join(call)) {
      dialForWaiting();
    }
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

  private synchronized boolean anyIsPlain() {
    return instances.values().stream().anyMatch(Instance::isPlain);
  }

  /** Tells whether instances that are down should be dialled. Takes no lock of the balancer's. */
  boolean isInUse() {
    return System.nanoTime() - nextLookupNs < 0 || waiting.size() > 0;
  }

  private void dialForWaiting() {
    synchronized (this) {
      if (instances.values().stream().allMatch(instance -> instance.givenUp)) {
        lookUp();
      }
      instances.values().forEach(instance -> instance.dialer.dial());
    }
    dispatchWaiting();
  }

  private void dispatchWaiting() {
    if (ready.length > 0 || anyIsPlain()) {
      waiting.takeAll().forEach(this::dispatch);
    }
  }

  private synchronized String whyWaiting() {
    return instances.values().stream()
        .map(instance -> instance.dialer.whyUnconnected())
        .findFirst()
        .orElse("no address has been found");
  }

  private synchronized void lookUp() {
    if (!lookingUp && !disposed) {
      lookingUp = true;
      nextLookupNs = System.nanoTime() + LOOKUP_PERIOD_NS;
      addresses.resolve().subscribe(this::onFound, this::onLookupFailed);
    }
  }

  private synchronized void onFound(List<SocketAddress> found) {
    lookingUp = false;
    if (disposed) {
      return;
    }
    for (SocketAddress gone : new ArrayList<>(instances.keySet())) {
      if (!found.contains(gone)) {
        Objects.requireNonNull(instances.remove(gone)).withdraw();
      }
    }
    found.forEach(at -> instances.computeIfAbsent(at, a -> new Instance(this, addresses, at)));
    dialAll();
  }

  private void dialAll() {
    for (Instance instance : instances.values()) {
      instance.givenUp = false;
      instance.dialer.dial();
    }
  }

  /** No name has ever been found, since {@link Addresses} keeps what each last stood for. */
  private void onLookupFailed(Throwable cause) {
    List<ServiceCall> calls;
    synchronized (this) {
      lookingUp = false;
      calls = waiting.takeAll();
    }
    calls.forEach(call -> call.fail(cause));
  }

  void onGiveUp(Instance instance, Throwable cause) {
    List<ServiceCall> calls;
    synchronized (this) {
      instance.givenUp = true;
      boolean all = instances.values().stream().allMatch(each -> each.givenUp);
      calls = all && !lookingUp ? waiting.takeAll() : List.of();
    }
    calls.forEach(call -> call.fail(cause));
  }

  /** Reports that an instance has no service calls. */
  void onPlain(Instance instance) {
    instance.plainSinceNs = System.nanoTime();
    dispatchWaiting();
  }

  /** Reports that an instance has connected. Called on the connection's event loop. */
  void onOpen(Instance instance, CallConnection connection) {
    boolean gathering;
    synchronized (this) {
      if (!instances.containsValue(instance) || connection.isRetired()) {
        connection.channel().close();
        return;
      }
      open.add(connection);
      instance.connection = connection;
      gathering = !started && instances.values().stream().anyMatch(Instance::isAwaited);
    }
    if (gathering) {
      LibrarySchedulers.PARALLEL.schedule(this::startUsing, GATHER_MS, TimeUnit.MILLISECONDS);
    } else {
      startUsing();
    }
  }

  private void startUsing() {
    synchronized (this) {
      if (!started) {
        started = true;
        dialAll();
      }
      listReady();
    }
    dispatchWaiting();
  }

  /** Reports that a connection takes no more calls. */
  synchronized void onRetired(Instance instance, CallConnection connection) {
    if (connection.equals(instance.connection)) {
      instance.connection = null;
      if (started) {
        listReady();
      }
      instance.dialer.dial();
    }
  }

  void onClosed(CallConnection connection) {
    open.remove(connection);
  }

  Optional<Channel> anyChannel() {
    return Optional.ofNullable(choose()).map(CallConnection::channel);
  }

  void dispose() {
    synchronized (this) {
      disposed = true;
      instances.values().forEach(Instance::withdraw);
      instances.clear();
      listReady();
    }
    waiting.dispose();
    open.forEach(connection -> connection.channel().close());
  }

  private void listReady() {
    ready =
        instances.values().stream()
            .map(instance -> instance.connection)
            .filter(Objects::nonNull)
            .toArray(CallConnection[]::new);
  }
}
