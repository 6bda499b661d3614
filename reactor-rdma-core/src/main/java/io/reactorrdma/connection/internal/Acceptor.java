package io.reactorrdma.connection.internal;

import io.netty.util.NetUtil;
import io.reactorrdma.connection.ConnectionSettings;
import io.reactorrdma.internal.Text;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.RdmaUnavailableException;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.CmListener;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Listens at one address, on each provider that the address means. Thread-safe. */
public final class Acceptor {
  private static final Logger log = LoggerFactory.getLogger(Acceptor.class);
  private static final int COMMON_PORT_ATTEMPTS = 16;
  private static final long DEVICE_CHECK_SECONDS = 2;

  /** One provider's listener. */
  private final class Bound {
    final VerbsProvider provider;
    final CmListener listener;
    private final Runnable disown;
    private final AtomicBoolean asked = new AtomicBoolean();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();

    Bound(VerbsProvider provider, CmListener listener) {
      this.provider = provider;
      this.listener = listener;
      this.disown = provider.tracker().owners().add(Acceptor.this::shutDown);
    }

    CompletableFuture<Void> close() {
      if (asked.compareAndSet(false, true)) {
        CompletableFuture.runAsync(listener::close, provider.control())
            .whenComplete(
                (done, failure) -> {
                  disown.run();
                  closed.complete(null);
                });
      }
      return closed;
    }
  }

  /**
   * Finds the handler of a request that is part of a connection which has been admitted already.
   */
  public interface Companions {
    /** Returns null for an ordinary request. */
    @Nullable Consumer<PendingRequest> handlerOf(byte[] privateData);
  }

  private final ConnectionSettings settings;
  private final Companions companions;
  private final Consumer<PendingRequest> handler;
  private final List<Bound> bound = new CopyOnWriteArrayList<>();
  private final Set<PendingRequest> unanswered = ConcurrentHashMap.newKeySet();
  private final AtomicInteger connections = new AtomicInteger();
  private final CompletableFuture<IOException> lost = new CompletableFuture<>();
  private final CompletableFuture<Void> shutDown = new CompletableFuture<>();
  private final AtomicBoolean closing = new AtomicBoolean();
  private volatile @Nullable Future<?> deviceCheck;

  private Acceptor(
      ConnectionSettings settings, Companions companions, Consumer<PendingRequest> handler) {
    this.companions = companions;
    this.settings = settings;
    this.handler = handler;
  }

  /**
   * Listens. The handler is called on control threads, with at most a backlog unanswered.
   * Companions pass the backlog and the limit on connections.
   */
  public static CompletableFuture<Acceptor> bind(
      InetSocketAddress address,
      ConnectionSettings settings,
      Companions companions,
      Consumer<PendingRequest> handler) {
    CompletableFuture<Acceptor> result = new CompletableFuture<>();
    new Acceptor(settings, companions, handler).bind(address, COMMON_PORT_ATTEMPTS, result);
    return result;
  }

  private void bind(InetSocketAddress address, int attempts, CompletableFuture<Acceptor> result) {
    boolean everywhere = settings.provider() == null && address.getAddress().isAnyLocalAddress();
    VerbsProvider first = Providers.of(address, settings);
    CompletableFuture<InetSocketAddress> listening = first.submit(() -> listen(first, address));
    if (everywhere) {
      listening =
          listening
              .handle((local, failure) -> addRealRdma(failure == null ? local : address, failure))
              .thenCompose(rest -> rest);
    }
    listening.whenComplete(
        (local, failure) -> {
          Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
          if (cause == null) {
            result.complete(this);
          } else if (everywhere
              && address.getPort() == 0
              && cause instanceof BindException
              && attempts > 1) {
            // The port that the first provider chose may be in use on the second.
            close()
                .thenRun(
                    () ->
                        new Acceptor(settings, companions, handler)
                            .bind(address, attempts - 1, result));
          } else {
            close().thenRun(() -> result.completeExceptionally(cause));
          }
        });
  }

  /** Listens on real RDMA beside shm, or alone if shm has failed. */
  private CompletableFuture<InetSocketAddress> addRealRdma(
      InetSocketAddress address, @Nullable Throwable shmFailure) {
    VerbsProvider disni = (VerbsProvider) RdmaProvider.disni();
    if (shmFailure == null) {
      return disni.submit(() -> listenBesideShm(disni, address));
    }
    // With the port in use, clients on this host would reach another server.
    return shmFailure instanceof IOException io && !(io instanceof BindException)
        ? disni.submit(() -> listenWithoutShm(disni, address, io))
        : CompletableFuture.failedFuture(shmFailure);
  }

  private InetSocketAddress listenBesideShm(VerbsProvider disni, InetSocketAddress address)
      throws IOException {
    Throwable missing = disni.unavailabilityCause();
    if (missing == null) {
      return listen(disni, address);
    }
    log.warn(
        "{} listens on shm only, so other hosts cannot reach it over RDMA. {}",
        NetUtil.toSocketAddressString(address),
        Text.reason(missing));
    if (missing instanceof RdmaUnavailableException known
        && known.reason() == RdmaUnavailableException.Reason.NO_DEVICE) {
      awaitDevice(disni, address, false);
    }
    return address;
  }

  private InetSocketAddress listenWithoutShm(
      VerbsProvider disni, InetSocketAddress address, IOException shmFailure) throws IOException {
    Throwable missing = disni.unavailabilityCause();
    if (missing != null) {
      shmFailure.addSuppressed(missing);
      throw shmFailure;
    }
    InetSocketAddress local = listen(disni, address);
    log.warn(
        "{} listens on real RDMA only, so clients cannot reach it at a loopback address. {}",
        NetUtil.toSocketAddressString(local),
        Text.reason(shmFailure));
    return local;
  }

  /** A device often appears after the server has started, while the host boots. */
  private void awaitDevice(VerbsProvider disni, InetSocketAddress address, boolean warned) {
    Runnable look =
        () -> {
          if (!disni.isAvailable()) {
            awaitDevice(disni, address, warned);
            return;
          }
          String name = NetUtil.toSocketAddressString(address);
          try {
            listen(disni, address);
            log.info("An RDMA device has appeared, and {} listens there too", name);
          } catch (IOException e) {
            if (!warned && !closing.get()) {
              log.warn("{} cannot listen on the new RDMA device yet: {}", name, Text.reason(e));
            }
            awaitDevice(disni, address, true);
          }
        };
    if (!closing.get()) {
      deviceCheck = disni.control().schedule(look, DEVICE_CHECK_SECONDS, TimeUnit.SECONDS);
    }
    if (closing.get()) {
      stopAwaitingDevice();
    }
  }

  private void stopAwaitingDevice() {
    Future<?> check = deviceCheck;
    if (check != null) {
      check.cancel(false);
    }
  }

  private InetSocketAddress listen(VerbsProvider provider, InetSocketAddress address)
      throws IOException {
    if (closing.get()) {
      throw new RdmaException("reactor-rdma was shut down while the listener was starting");
    }
    CmListener listener =
        provider.listen(
            address,
            settings.backlog(),
            settings.trafficClass(),
            (id, event) ->
                requested(provider, id, event, address.getAddress().isAnyLocalAddress()));
    Bound added = new Bound(provider, listener);
    bound.add(added);
    if (closing.get()) { // A close on another thread may have missed it.
      added.close();
    }
    listener.onLost(
        why -> {
          String message =
              "The listener at %s has stopped. %s"
                  .formatted(NetUtil.toSocketAddressString(listener.localAddress()), why);
          log.error(message);
          lost.complete(new RdmaException(message));
        });
    return listener.localAddress();
  }

  private void requested(VerbsProvider provider, CmId id, CmEvent event, boolean onEveryCard) {
    Consumer<PendingRequest> companion = companions.handlerOf(event.privateData());
    PendingRequest request;
    try {
      request =
          new PendingRequest(
              provider,
              id,
              event,
              onEveryCard,
              unanswered::remove,
              companion == null ? connections::decrementAndGet : () -> {});
    } catch (Throwable e) {
      id.close();
      log.warn("Dropping a connection request that cannot be read", e);
      return;
    }
    if (companion != null) {
      request.awaitAnswer(settings.connectTimeout());
      companion.accept(request);
      return;
    }
    unanswered.add(request);
    int count = connections.incrementAndGet();
    if (closing.get()) {
      refuse(request, "the server is closing");
    } else if (count > settings.maxConnections()) {
      refuse(
          request,
          "the server is at its limit of %d connections (maxConnections)"
              .formatted(settings.maxConnections()));
    } else if (unanswered.size() > settings.backlog()) {
      refuse(request, "the server's backlog of " + settings.backlog() + " requests is full");
    } else {
      try {
        request.awaitAnswer(settings.connectTimeout());
        handler.accept(request);
      } catch (Throwable e) {
        refuse(request, "the server failed to take the request");
        log.error("Cannot take a connection request", e);
      }
    }
  }

  private static void refuse(PendingRequest request, String reason) {
    request.provider().tracker().counters().mine().add(Count.HANDSHAKE_ERRORS, 1);
    request.reject(reason);
  }

  public InetSocketAddress localAddress() {
    return bound.get(0).listener.localAddress();
  }

  /** Calls the handler, which should close this, if it can hear no more requests. */
  public void onLost(Consumer<IOException> handler) {
    lost.thenAccept(handler);
  }

  /** Calls the handler, on any thread, if the library's shutdown closes this. */
  public void onShutdown(Runnable handler) {
    shutDown.thenRun(handler);
  }

  private void shutDown() {
    close();
    shutDown.complete(null);
  }

  public List<RdmaProvider> providers() {
    return bound.stream().<RdmaProvider>map(each -> each.provider).toList();
  }

  /** Stops listening. Requests that the handler has been given stay its to answer. */
  public CompletableFuture<Void> close() {
    closing.set(true);
    stopAwaitingDevice();
    return CompletableFuture.allOf(
        bound.stream().map(Bound::close).toArray(CompletableFuture<?>[]::new));
  }
}
