package io.reactorrdma.endpoint;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.reactorrdma.endpoint.internal.connection.ConnectionListener;
import io.reactorrdma.endpoint.internal.connection.RcConnection;
import io.reactorrdma.endpoint.internal.keepalive.KeepaliveTimer;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CmEventType;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.Loops;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/**
 * One end of a reliable connection. It is thread-safe, and its publishers do nothing until
 * subscribed to. All but {@link #register} signal on its event loop, where a subscriber must not
 * block, or on Netty's global executor once that loop is shutting down. A subscriber to work that
 * throws an {@link Error} ends this connection and no other.
 *
 * <p>Always {@link #close()} it, even after the peer has: its memory stays readable until then.
 */
public final class RdmaEndpoint {
  private static final int REMEMBERED_EVENTS = 16;

  private final RcConnection connection;
  private final boolean passive;
  private volatile byte[] acceptData = {};
  private final WorkQueues queues;
  private final KeepaliveTimer keepalive;
  private final boolean probes;
  private final Sinks.Many<CmEvent> events =
      Sinks.unsafe().many().replay().limit(REMEMBERED_EVENTS);
  private final CompletableFuture<RdmaEndpoint> ready;
  private final CompletableFuture<RdmaEndpoint> established = new CompletableFuture<>();
  private final CompletableFuture<Void> closed = new CompletableFuture<>();

  private RdmaEndpoint(
      EventLoop loop,
      VerbsProvider provider,
      InetSocketAddress remote,
      RdmaSettings settings,
      boolean passive,
      CompletableFuture<RdmaEndpoint> ready) {
    this.connection =
        new RcConnection(
            loop,
            provider,
            remote,
            settings,
            (device, scarce) -> settings.queueDepth(),
            new Listener());
    this.passive = passive;
    this.queues = new WorkQueues(connection, settings.queueDepth());
    this.keepalive = new KeepaliveTimer(connection, settings, new EndpointProbes(this, queues));
    // On shm the sender does the peer's part, so a probe tells nothing; the socket tells at once.
    this.probes =
        !provider.name().equals(RdmaProvider.shm().name()) && !settings.keepalive().isZero();
    this.ready = ready;
  }

  static Mono<RdmaEndpoint> open(
      EventLoop loop,
      VerbsProvider provider,
      InetSocketAddress remote,
      RdmaSettings settings,
      boolean passive,
      Consumer<RcConnection> start) {
    return Handoff.of(
        Signals.on(loop),
        () -> {
          CompletableFuture<RdmaEndpoint> ready = new CompletableFuture<>();
          Runnable create =
              () -> {
                if (loop.isShutdown()) { // Its last tasks run after its shutdown hooks.
                  ready.completeExceptionally(new RdmaException("The event loop has shut down"));
                  return;
                }
                RdmaEndpoint endpoint =
                    new RdmaEndpoint(loop, provider, remote, settings, passive, ready);
                start.accept(endpoint.connection);
                ready.whenComplete(
                    (value, failure) -> {
                      if (failure != null) {
                        endpoint.release();
                      }
                    });
              };
          if (!Loops.offer(loop, create)) {
            ready.completeExceptionally(new RdmaException("The event loop has shut down"));
          }
          return ready;
        },
        ready -> {
          if (!ready.cancel(false)) {
            ready.thenAccept(RdmaEndpoint::release);
          }
        });
  }

  /**
   * Connects, and emits this endpoint when the connection is established. If that fails or is
   * cancelled, the endpoint is closed: to try again, resolve a new one.
   *
   * <p>It fails with a {@link ConnectionRejectedException} if the server refuses, and with another
   * {@link java.net.ConnectException} if nobody listens or answers in time.
   *
   * @throws IllegalStateException if this endpoint was prepared for a request
   */
  public Mono<RdmaEndpoint> connect() {
    return connect(new byte[0]);
  }

  /**
   * Connects as {@link #connect()} does, and sends bytes that the server finds in {@link
   * ConnectRequest#privateData()}.
   *
   * @throws IllegalArgumentException if there are more than 56 bytes
   */
  public Mono<RdmaEndpoint> connect(byte[] privateData) {
    return handshake(false, privateData, CmId.MAX_CONNECT_DATA);
  }

  /**
   * Accepts the request that this endpoint was prepared for, and emits this endpoint when the
   * connection is established. If that fails, as when the client has given up, or is cancelled, the
   * endpoint is closed.
   *
   * @throws IllegalStateException if this endpoint was resolved, and so has no request
   */
  public Mono<RdmaEndpoint> accept() {
    return accept(new byte[0]);
  }

  /**
   * Accepts as {@link #accept()} does, and sends bytes that the client finds in {@link
   * #acceptData()}.
   *
   * @throws IllegalArgumentException if there are more than 196 bytes
   */
  public Mono<RdmaEndpoint> accept(byte[] privateData) {
    return handshake(true, privateData, CmId.MAX_ACCEPT_DATA);
  }

  private Mono<RdmaEndpoint> handshake(boolean accepting, byte[] privateData, int limit) {
    if (accepting != passive) {
      throw new IllegalStateException(
          passive
              ? "This endpoint answers a request: use accept"
              : "There is no request: use connect");
    }
    byte[] data = checkedCopy(privateData, limit);
    return Handoff.of(
        queues.signals,
        () -> {
          CompletableFuture<RdmaEndpoint> result = new CompletableFuture<>();
          if (!Loops.offer(connection.loop(), () -> handshake(data, result))) {
            result.completeExceptionally(new RdmaException("The event loop has shut down"));
          }
          return result;
        },
        result -> release());
  }

  static byte[] checkedCopy(byte[] privateData, int limit) {
    if (privateData.length > limit) {
      throw new IllegalArgumentException(
          "Private data can have at most %d bytes here, not %d"
              .formatted(limit, privateData.length));
    }
    return privateData.clone();
  }

  private void handshake(byte[] privateData, CompletableFuture<RdmaEndpoint> result) {
    if (!connection.handshake(privateData) && !connection.isEnding()) {
      result.completeExceptionally(new IllegalStateException("An endpoint connects only once"));
      return;
    }
    established.whenComplete(
        (endpoint, failure) -> {
          if (failure != null) {
            release().thenRun(() -> result.completeExceptionally(failure));
          } else if (connection.isEnding()) {
            result.completeExceptionally(new RdmaException("The connection is closed"));
          } else {
            result.complete(endpoint);
          }
        });
  }

  /**
   * Returns the events of the connection manager, from the start (it remembers the last 16). It
   * completes if either side closes the connection, and fails if the connection is refused or lost.
   */
  public Flux<CmEvent> events() {
    return events
        .asFlux()
        .hide()
        .publishOn(Schedulers.fromExecutor(queues.signals::emit), REMEMBERED_EVENTS);
  }

  /**
   * Returns ESTABLISHED if the connection is or has been, and then CLOSED or LOST. It never fails.
   */
  public Flux<ConnectionEvent> connectionEvents() {
    return events()
        .filter(event -> event.type() == CmEventType.ESTABLISHED)
        .map(event -> ConnectionEvent.ESTABLISHED)
        .concatWithValues(ConnectionEvent.CLOSED)
        .onErrorReturn(ConnectionEvent.LOST);
  }

  /**
   * Returns what the server sent with its accept, perhaps padded with zeros; nothing before that.
   */
  public byte[] acceptData() {
    return acceptData.clone();
  }

  /**
   * Allocates zeroed, pinned memory and registers it, as {@link #register(RegionSpec)} does.
   *
   * @throws IllegalArgumentException if the length is not from 1 byte to 1 GiB
   */
  public Mono<MemoryRegion> register(int length, Access... access) {
    return register(RegionSpec.of(length, access));
  }

  /**
   * Allocates memory as the spec says and registers it, for use on this endpoint alone. Each
   * subscriber gets a region of its own, which lasts until the region or the endpoint is closed.
   * Cancelling before the region is emitted frees it.
   *
   * <p>It signals on one of up to 16 threads that serve no connection, so the subscriber may take
   * its time to fill the region.
   *
   * <p>It fails with an {@link IOException} if the connection has ended, if the pinned budget or
   * the memlock limit is reached, or if the device or the system lacks what the spec asks for.
   */
  public Mono<MemoryRegion> register(RegionSpec spec) {
    return new Registrations(this, connection).register(spec);
  }

  /**
   * Opens part of a region, registered with {@link Access#WINDOWS}, to the peer under a key of its
   * own. It waits for the connection to be established. The subscriber closes the window;
   * cancelling before it is emitted closes it too. It fails with an {@link IOException} if the
   * device has no windows or the connection ends.
   *
   * @throws IllegalArgumentException if the region is another endpoint's or lacks the rights
   * @throws IndexOutOfBoundsException if the part does not lie in the region
   */
  public Mono<MemoryWindow> bindWindow(
      MemoryRegion region, int offset, int length, Access... access) {
    return new Registrations(this, connection).bindWindow(region, offset, length, access);
  }

  /**
   * Posts one request, and emits its completion. It is empty only for a receive on a connection
   * that was closed in order. Errors and cancelling are as for {@link #completions}.
   */
  public Mono<Completion> execute(WorkRequest request) {
    return Mono.fromDirect(WorkStream.of(queues, Mono.just(request), Completion.class, 1));
  }

  /**
   * Posts work as fast as the queue takes it, and tells only how it all ended. The device is asked
   * for few completions but for errors, so this is the quickest way to move much. Errors and
   * cancelling are as for {@link #completions}.
   */
  public Mono<Void> executeAll(Publisher<? extends WorkRequest> work) {
    return Flux.from(WorkStream.of(queues, work, Void.class, queues.depth)).then();
  }

  /**
   * Posts work, and emits a completion for each request. A completion cannot be held back, so
   * demand gates the posting: a request is taken from {@code work} only when its completion has
   * been asked for, and at most the queue depth are in flight. Receives that are in flight together
   * need different buffers.
   *
   * <p>Sends complete in their order and receives in theirs. Sends wait for the connection to be
   * established. A request that fails ends this with a {@link WorkFailedException}; but if the
   * connection is closed in order while only receives are waiting, this completes. So it does for
   * the next 64 subscribers, and then it fails, which ends a {@code repeat()}.
   *
   * <p>A request that the device does not {@linkplain #supports support} ends this with an {@link
   * RdmaException} before it is posted, and the connection goes on.
   *
   * <p>Cancelling passes unposted requests, and the completions of posted sends, to the discard
   * hook. It cannot recall what has been posted. The message that a cancelled receive catches goes
   * to the next receive, in that one's buffer, even after the peer has closed; if that buffer is
   * too short, that receive fails and the message stays. At most the queue depth of messages are
   * kept, until {@link #close()} discards them. The cancelled receive's buffer may be read, closed
   * or named in another receive, but its message will overwrite what else is put there.
   *
   * <p>Put a {@code timeout} directly after this, and even a message that arrives as the timer
   * fires is kept.
   */
  public Flux<Completion> completions(Publisher<? extends WorkRequest> work) {
    return Flux.from(WorkStream.of(queues, work, Completion.class, queues.depth));
  }

  /**
   * Emits the peer's messages in order, from buffers that the endpoint registers, posts by demand,
   * and frees when it is closed. They take at most 256 KiB, or twice {@code maxLength} if that is
   * more. Without demand the peer's sends wait, or without {@link DeviceFeature#RNR_RETRY} end the
   * connection. With several subscribers each message goes to one.
   *
   * <p>It completes when the connection is closed in order. It fails with an {@link IOException} if
   * the connection is lost, if the buffers cannot be registered, or if a message is longer than
   * {@code maxLength}, which ends the connection. Cancelling loses nothing: as with {@link
   * #completions}, what has not been emitted goes to the next subscriber or receive.
   *
   * @throws IllegalArgumentException if {@code maxLength} is not from 1 byte to 512 MiB
   */
  public Flux<ReceivedMessage> messages(int maxLength) {
    if (maxLength < 1 || maxLength > ReceiveRing.LONGEST_MESSAGE) {
      throw new IllegalArgumentException(
          "maxLength must be from 1 byte to 512 MiB, not " + maxLength);
    }
    Flux<WorkRequest> receives = Mono.just(WorkRequest.receiveInRing(maxLength)).repeat();
    int buffers = ReceiveRing.buffers(maxLength, queues.depth);
    return Flux.from(WorkStream.of(queues, receives, ReceivedMessage.class, buffers));
  }

  /** Returns the provider that carries this connection. */
  public RdmaProvider provider() {
    return connection.provider();
  }

  /** Returns whether this end's device has the feature. Work that needs one it lacks is refused. */
  public boolean supports(DeviceFeature feature) {
    return connection.capabilities().has(feature);
  }

  /** Returns the address of this end. */
  public InetSocketAddress localAddress() {
    return requireNonNull(connection.localAddress());
  }

  /** Returns the peer's address. */
  public InetSocketAddress remoteAddress() {
    return connection.remoteAddress();
  }

  /**
   * Disconnects at once when subscribed to, flushes unfinished work, and frees the queue pair and
   * all regions and windows. It completes when that is done, and may be subscribed to again.
   * Cancelling does not stop the close.
   */
  public Mono<Void> close() {
    return Handoff.ofAction(queues.signals, this::release);
  }

  private CompletableFuture<?> release() {
    Loops.offer(
        connection.loop(),
        () -> {
          connection.end(null);
          queues.onUserClose();
        });
    return closed.thenCompose(unused -> connection.registrar().closeLeases());
  }

  private final class Listener implements ConnectionListener {
    @Override
    public void onEvent(CmEvent event) {
      events.tryEmitNext(event);
    }

    @Override
    public void onReady() {
      connection.then(
          connection
              .registrar()
              .allocate(
                  RegionSpec.of(
                      queues.depth * Long.BYTES, connection.capabilities().rightToReadInto())),
          words -> {
            queues.sends.useWords(words.region());
            ready.complete(RdmaEndpoint.this);
          });
    }

    @Override
    public void onEstablished(CmEvent event) {
      acceptData = event.privateData();
      queues.post();
      if (!connection.isEnding()) { // Otherwise that post failed, and the close will say why.
        if (probes) {
          keepalive.start();
        }
        established.complete(RdmaEndpoint.this);
      }
    }

    @Override
    public void onSend(int tag, CompletionStatus status) {
      keepalive.confirmed();
      queues.onSend(tag, status);
    }

    @Override
    public void onReceive(
        int tag, CompletionStatus status, Opcode arrival, int length, int immediate) {
      queues.onReceive(status, arrival, length, immediate);
    }

    @Override
    public void afterCompletions() {
      queues.report();
    }

    @Override
    public void onDrained(@Nullable IOException cause) {
      keepalive.stop();
      queues.report();
    }

    @Override
    public void onClosed(@Nullable IOException cause) {
      queues.close(cause);
      if (cause == null) {
        events.tryEmitComplete();
      } else {
        events.tryEmitError(cause);
      }
      IOException failure = cause == null ? new RdmaException("The endpoint is closed") : cause;
      closed.complete(null);
      ready.completeExceptionally(failure);
      established.completeExceptionally(failure);
    }
  }
}
