package io.reactorrdma.client.resp;

import io.netty.channel.Channel;
import io.reactorrdma.client.resp.internal.Addresses;
import io.reactorrdma.client.resp.internal.CallArguments;
import io.reactorrdma.client.resp.internal.CallBuffers;
import io.reactorrdma.client.resp.internal.Pushes;
import io.reactorrdma.client.resp.internal.RetryBudget;
import io.reactorrdma.client.resp.internal.Settings;
import io.reactorrdma.client.resp.internal.WaitingLine;
import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.Inflow;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.util.context.Context;

/**
 * Spreads service calls over a server's instances, and holds the calls while none is connected. It
 * dials and looks names up only while it is used. If the servers have no service calls, it sends
 * ordinary commands instead. Thread-safe. No caller's code runs under its lock.
 */
final class Balancer {
  private static final long LOOKUP_PERIOD_NS = TimeUnit.SECONDS.toNanos(5);

  /** How long the first calls wait for slower instances, so that one does not get them all. */
  private static final long GATHER_MS = 100;

  /** How long a call waits while every instance is down, and how often that is checked. */
  private static final long DOWN_WAIT_NS = TimeUnit.MILLISECONDS.toNanos(750);

  private static final long DOWN_CHECK_MS = 50;

  /** Under that wait, so that a call fails only after an attempt to connect that it saw begin. */
  private static final Duration LONGEST_PAUSE = Duration.ofMillis(400);

  final Settings settings;
  final Pushes pushes;
  final AtomicInteger pending = new AtomicInteger();

  private final Addresses addresses;
  private final SharedConnection commands;
  private final Function<byte[][], Mono<RespValue>> asCommand;
  private final WaitingLine<PendingCall> waiting;
  private final RetryBudget budget = new RetryBudget();
  private final AtomicInteger turn = new AtomicInteger();
  private final Map<SocketAddress, Instance> instances = new LinkedHashMap<>();

  private volatile CallConnection[] ready = {};

  /** An instance that was plain when last listed. Whatever ends that, ends it for all. */
  private volatile @Nullable Instance plain;

  private volatile long nextLookupNs = System.nanoTime();
  private boolean lookingUp;
  private boolean lookUpAgain;
  private boolean checkingDown;
  private boolean listed;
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
    addresses.onChange(this::onListChanged);
  }

  Mono<RespValue> request(ServiceCall call, CallArguments arguments, @Nullable CallBuffers held) {
    return Mono.create(sink -> submit(call, arguments, held, null, sink));
  }

  Flux<RespValue> stream(ServiceCall call, CallArguments arguments, @Nullable CallBuffers held) {
    return Flux.create(
        sink -> {
          PendingCall.Elements elements = new PendingCall.Elements(sink, new Inflow());
          Mono.<RespValue>create(end -> submit(call, arguments, held, elements, end))
              .subscribe(
                  elements::addAll, sink::error, sink::complete, Context.of(sink.contextView()));
        });
  }

  private void submit(
      ServiceCall described,
      CallArguments arguments,
      @Nullable CallBuffers held,
      PendingCall.@Nullable Elements elements,
      MonoSink<RespValue> sink) {
    Deadline deadline = Deadline.from(sink.contextView()).orElse(null);
    PendingCall call = new PendingCall(this, described, arguments, held, deadline, elements, sink);
    int others = pending.getAndIncrement();
    budget.onCall();
    if (elements == null) {
      sink.onCancel(call);
    } else {
      elements.sink().onCancel(call).onRequest(call::onRequest);
    }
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
  void dispatch(PendingCall call) {
    if (call.isOver()) {
      return;
    }
    CallConnection chosen = choose();
    if (chosen != null) {
      chosen.accept(call);
    } else if (anyIsPlain()) {
      call.sendAs(asCommand);
    } else {
      call.waitingSinceNs = System.nanoTime();
      if (waiting.join(call)) {
        dialForWaiting();
      }
    }
  }

  /** Tells whether a call may be sent once more, and if so counts that. On the call's loop. */
  boolean spendRetry(PendingCall call) {
    boolean allowed =
        call.canRestart() && call.retries < settings.maxRetries() && budget.trySpend();
    call.retries += allowed ? 1 : 0;
    return allowed;
  }

  /** Returns the least busy of the other connections whose servers answer, if there is one. */
  @Nullable CallConnection otherThan(CallConnection failing) {
    CallConnection best = choose(ready, failing);
    return best == null || best.suspect ? null : best;
  }

  /** Takes the connection with the fewest calls, in turn among equals, and a suspect one last. */
  private @Nullable CallConnection choose() {
    CallConnection[] all = ready;
    return all.length == 1 ? all[0] : choose(all, null);
  }

  private @Nullable CallConnection choose(CallConnection[] all, @Nullable CallConnection except) {
    int first = turn.getAndIncrement();
    CallConnection best = null;
    long least = Long.MAX_VALUE;
    for (int i = 0; i < all.length; i++) {
      CallConnection each = all[Math.floorMod(first + i, all.length)];
      long cost = each.load.get() + (each.suspect ? 1L << 32 : 0);
      if (cost < least && !each.equals(except)) {
        best = each;
        least = cost;
      }
    }
    return best;
  }

  private boolean anyIsPlain() {
    Instance listed = plain;
    return listed != null && listed.isPlain();
  }

  private void dialForWaiting() {
    synchronized (this) {
      if (allHaveGivenUp()) {
        lookUp();
      }
      instances.values().forEach(instance -> instance.dialer.dial());
      checkDownLater();
    }
    dispatchWaiting();
  }

  private void checkDownLater() {
    if (!checkingDown) {
      checkingDown = true;
      LibrarySchedulers.PARALLEL.schedule(this::checkDown, DOWN_CHECK_MS, TimeUnit.MILLISECONDS);
    }
  }

  /** Fails the calls that have waited long enough for an instance to come back. */
  private void checkDown() {
    List<PendingCall> late = List.of();
    Throwable cause;
    synchronized (this) {
      long nowNs = System.nanoTime();
      if (listed && instances.values().stream().allMatch(Instance::isDown)) {
        late = waiting.takeWhile(call -> nowNs - call.waitingSinceNs >= DOWN_WAIT_NS);
      }
      cause =
          instances.values().stream()
              .map(instance -> instance.dialer.lastFailure())
              .filter(Objects::nonNull)
              .findFirst()
              .orElse(null);
      checkingDown = false;
      if (waiting.size() > 0) {
        checkDownLater();
      }
    }
    failAsDown(late, cause);
  }

  private void failAsDown(List<PendingCall> calls, @Nullable Throwable cause) {
    if (calls.isEmpty()) {
      return;
    }
    String why;
    synchronized (this) {
      why =
          instances.isEmpty()
              ? "no instance is listed"
              : "every instance is down " + instances.keySet();
    }
    // A server that refuses the login is not down, and its own words say more.
    String said = cause == null ? "" : Text.reason(cause);
    String whole = cause == null ? why : Handshake.isFinal(cause) ? said : why + ": " + said;
    calls.forEach(call -> call.failUnsent(whole, cause));
  }

  private boolean allHaveGivenUp() {
    return instances.values().stream().allMatch(instance -> instance.givenUp);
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

  private synchronized void onListChanged() {
    lookUpAgain = lookingUp;
    lookUp();
  }

  /** A lookup that was under way when the list changed may have read the old one. */
  private void endLookup() {
    lookingUp = false;
    if (lookUpAgain) {
      lookUpAgain = false;
      lookUp();
    }
  }

  private synchronized void onFound(List<SocketAddress> found) {
    listed = true;
    endLookup();
    if (disposed) {
      return;
    }
    List<Instance> gone = new ArrayList<>(instances.values());
    instances.keySet().retainAll(found);
    gone.removeAll(instances.values());
    // First, since a connection that is retired gives its calls back to be dispatched.
    publish();
    gone.forEach(Instance::withdraw);
    found.forEach(address -> instances.computeIfAbsent(address, Instance::new));
    dialAll();
  }

  private void dialAll() {
    for (Instance instance : instances.values()) {
      instance.givenUp = false;
      instance.dialer.dial();
    }
  }

  /** No listed name has ever been found, since {@link Addresses} keeps what each last stood for. */
  private void onLookupFailed(Throwable cause) {
    List<PendingCall> calls;
    synchronized (this) {
      calls = waiting.takeAll();
      endLookup();
    }
    calls.forEach(call -> call.failUnsent("no instance was found: " + Text.reason(cause), cause));
  }

  private void startUsing() {
    synchronized (this) {
      if (!started) {
        started = true;
        dialAll();
      }
      publish();
    }
    dispatchWaiting();
  }

  void onInstancesChanged() {
    publish();
    dispatchWaiting();
  }

  Optional<Channel> anyChannel() {
    return Optional.ofNullable(choose()).map(connection -> connection.channel);
  }

  void dispose() {
    synchronized (this) {
      onFound(List.of());
      disposed = true;
    }
    waiting.dispose();
  }

  /** Lists what {@link #dispatch} reads without the lock. */
  private synchronized void publish() {
    plain = instances.values().stream().filter(Instance::isPlain).findAny().orElse(null);
    ready =
        instances.values().stream()
            .map(instance -> started ? instance.connection : null)
            .filter(connection -> connection != null && !connection.down)
            .toArray(CallConnection[]::new);
  }

  /** One address of a service, and the connection for calls to it. Written under the lock. */
  final class Instance implements Dialer.User, Dialer.Target {
    private final SocketAddress address;
    private final Dialer dialer = new Dialer(settings, addresses, this, this);
    private volatile @Nullable CallConnection connection;

    /** Whether its dialer has given up, so that only new work makes it dial again. */
    private volatile boolean givenUp;

    private boolean wasOpen;

    /** When its server said that it has no service calls, if it has. */
    private volatile @Nullable Long plainSinceNs;

    private Instance(SocketAddress address) {
      this.address = address;
    }

    /** A server that has been restarted may have gained service calls, so it is asked again. */
    private boolean isPlain() {
      Long sinceNs = plainSinceNs;
      return sinceNs != null && !commands.wasReplacedSince(sinceNs);
    }

    private boolean isAwaited() {
      return connection == null && !givenUp && !isPlain();
    }

    /** A first attempt is waited for, since a new JVM may take seconds to load what it needs. */
    private boolean isDown() {
      CallConnection current = connection;
      return current == null
          ? (wasOpen || dialer.lastFailure() != null) && !isPlain()
          : current.down;
    }

    /** Stops dialling, and lets the running calls end. */
    private void withdraw() {
      dialer.stop();
      CallConnection current = connection;
      if (current != null) {
        current.retire();
      }
    }

    /** Reports that the server has no service calls. */
    void onPlain() {
      plainSinceNs = System.nanoTime();
      onInstancesChanged();
    }

    /** Reports that the server has agreed to calls. Called on the connection's event loop. */
    void onOpen(CallConnection opened) {
      boolean gathering;
      synchronized (Balancer.this) {
        if (!instances.containsValue(this) || !opened.takesCalls()) {
          opened.channel.close();
          return;
        }
        connection = opened;
        wasOpen = true;
        gathering = !started && instances.values().stream().anyMatch(Instance::isAwaited);
      }
      if (gathering) {
        LibrarySchedulers.PARALLEL.schedule(
            Balancer.this::startUsing, GATHER_MS, TimeUnit.MILLISECONDS);
      } else {
        startUsing();
      }
    }

    /** Reports that a connection takes no more calls. */
    void onRetired(CallConnection retired) {
      synchronized (Balancer.this) {
        if (retired.equals(connection)) {
          connection = null;
          publish();
          dialer.dial();
        }
      }
    }

    /** An instance that is down is dialled only while calls are made. Takes no balancer's lock. */
    @Override
    public int missingConnections() {
      boolean inUse = System.nanoTime() - nextLookupNs < 0 || waiting.size() > 0;
      return isAwaited() && inUse ? 1 : 0;
    }

    @Override
    public Duration pause(Duration backoff) {
      return backoff.compareTo(LONGEST_PAUSE) < 0 ? backoff : LONGEST_PAUSE;
    }

    @Override
    public RespConnection newConnection(Channel channel) {
      return new CallConnection(Balancer.this, this, channel);
    }

    @Override
    public void onGiveUp(Throwable cause) {
      List<PendingCall> calls;
      synchronized (Balancer.this) {
        givenUp = true;
        calls = allHaveGivenUp() && !lookingUp ? waiting.takeAll() : List.of();
      }
      failAsDown(calls, cause);
    }

    @Override
    public Mono<RespConnection> connect(Function<SocketAddress, Mono<RespConnection>> open) {
      return open.apply(address);
    }

    @Override
    public String toString() {
      return address.toString();
    }
  }
}
