package io.reactorrdma.endpoint.internal.connection;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.endpoint.internal.connection.ConnectionStateMachine.Input;
import io.reactorrdma.endpoint.internal.connection.ConnectionStateMachine.State;
import io.reactorrdma.endpoint.internal.memory.Lease;
import io.reactorrdma.endpoint.internal.queue.CompletionHandler;
import io.reactorrdma.endpoint.internal.queue.Poller;
import io.reactorrdma.endpoint.internal.queue.SharedGroup;
import io.reactorrdma.endpoint.internal.queue.WorkIds;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Count;
import io.reactorrdma.verbs.internal.Counters;
import io.reactorrdma.verbs.internal.LoopShutdownHook;
import io.reactorrdma.verbs.internal.Loops;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.VerbsProvider;
import io.reactorrdma.verbs.internal.Window;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One connection: runs its {@link ConnectionStateMachine}, sends slow verbs to the control thread,
 * and posts work. Owned by its event loop, but where a method says not.
 */
public final class RcConnection implements CompletionHandler {
  /** Tags are counted modulo this plus one. */
  public static final int TAG_MASK = WorkIds.TAG_MASK;

  /** A device that has been removed never flushes, so the wait for that has a limit. */
  private static final long DRAIN_LIMIT_MS = 5_000;

  private static final int RESOLVE_LIMIT_MS = 5_000;
  private static final Logger log = LoggerFactory.getLogger(RcConnection.class);

  private final ConnectionStateMachine machine = new ConnectionStateMachine();
  private final EventLoop loop;
  private final Poller poller;
  private final VerbsProvider provider;
  private final RdmaSettings settings;
  private final QueuePairSpec spec;
  private final ConnectionListener listener;
  private final ConnectionResources resources;
  private final Runnable cancelShutdownHook;
  private final Counters.Tally tally;

  private volatile InetSocketAddress remote;
  private volatile @Nullable InetSocketAddress local;
  private @Nullable Poster poster;
  private Poller.@Nullable Attachment attachment;
  private @Nullable SharedGroup group;
  private boolean awaitsLastWqe;

  private CompletionStatus worstStatus = CompletionStatus.SUCCESS;
  private @Nullable IOException cause;
  private boolean causeIsFlush;
  private @Nullable Future<?> timer;
  private long setUpNs;
  private boolean releaseRequested;

  /**
   * Creates a connection, on its loop. Start it with {@link #resolve} or {@link #adopt}. With a
   * receive depth of 0 it joins its loop's {@link SharedGroup}.
   */
  public RcConnection(
      EventLoop loop,
      VerbsProvider provider,
      InetSocketAddress remote,
      RdmaSettings settings,
      int receiveDepth,
      ConnectionListener listener) {
    this.loop = loop;
    this.poller = Poller.of(loop);
    this.provider = provider;
    this.tally = provider.tracker().counters().mine();
    this.remote = remote;
    this.settings = settings;
    this.listener = listener;

    this.spec =
        new QueuePairSpec(
            settings.queueDepth(),
            receiveDepth,
            settings.retryCount(),
            settings.rnrRetryCount(),
            settings.trafficClass());
    this.cancelShutdownHook = LoopShutdownHook.add(loop, () -> endNow("The event loop"));
    this.resources = new ConnectionResources(provider, settings, this::libraryIsShuttingDown);
  }

  public void resolve(@Nullable InetSocketAddress source) {
    if (machine.accept(Input.RESOLVE)) {
      resumeSetUpClock();
      step(() -> resources.createId(this::hear).resolveAddress(source, remote, RESOLVE_LIMIT_MS));
    }
  }

  /** Takes over a request that the caller has {@linkplain PendingRequest#claim claimed}. */
  public void adopt(PendingRequest request) {
    if (machine.accept(Input.ADOPT_REQUEST)) {
      resumeSetUpClock();
      step(() -> resources.adopt(request, this::hear));
      prepare();
    }
  }

  /** Connects or accepts, and returns false if the connection is not waiting to. */
  public boolean handshake(byte[] privateData) {
    if (!machine.accept(Input.HANDSHAKE)) {
      return false;
    }
    resumeSetUpClock();
    step(() -> resources.handshake(privateData));
    return true;
  }

  private void hear(CmEvent event) {
    later(() -> happened(event));
  }

  /**
   * Any thread: runs a step of the connection on its loop. Whatever the step throws ends the
   * connection.
   */
  public void later(Runnable step) {
    Loops.offer(loop, () -> guard(step));
  }

  /** Runs a step of the connection now. Whatever the step throws ends the connection. */
  public void guard(Runnable step) {
    try {
      step.run();
    } catch (Throwable e) {
      abort(Failures.of(e));
      log.error("Closing the connection with {}, on which a step has failed", remote, e);
    }
  }

  private void happened(CmEvent event) {
    if (machine.isEnding()) {
      return;
    }
    listener.onEvent(event);
    Input input = Input.of(event.type());
    if (input == Input.END) {
      end(Failures.of(event, isEstablished(), provider, remote));
    } else if (machine.accept(input)) {
      switch (machine.state()) {
        case RESOLVING_ROUTE ->
            step(() -> resources.id().resolveRoute(settings.trafficClass(), RESOLVE_LIMIT_MS));
        case PREPARING -> prepare();
        default -> {
          stopTimer();
          tally.add(Count.CONNECTIONS_OPENED, 1);
          listener.onEstablished(event);
        }
      }
    }
  }

  private void happened(DeviceEvent event) {
    if (event.type() == DeviceEvent.Type.DEVICE_REMOVED
        || event.type() == DeviceEvent.Type.QUEUE_ERROR) {
      // No completion will come, so there is no draining.
      abort(Failures.of(event, provider, remote));
      return;
    }
    poller.catchUp(); // Completions that came first have more to say, and may carry data.
    end(Failures.of(event, provider, remote));
    awaitsLastWqe &= event.type() != DeviceEvent.Type.LAST_WQE_REACHED;
    if (isDrained()) {
      drained();
    }
  }

  private boolean isDrained() {
    return (poster == null || !poster.awaitsCompletions()) && !awaitsLastWqe;
  }

  private void prepare() {
    onControl(
        () ->
            resources.prepare(
                loop, spec.receiveDepth() == 0, spec, event -> later(() -> happened(event))),
        this::prepared);
  }

  private void prepared(ConnectionResources.Prepared prepared) {
    try {
      attachment =
          poller.attach(
              this,
              prepared.queue(),
              prepared.queuePair().number(),
              prepared.group(),
              settings.spinTime().toNanos());
    } catch (IOException e) {
      end(e);
      return;
    }
    machine.accept(Input.PREPARED);
    poster = new Poster(this, poller, prepared.queuePair(), attachment.base);
    group = prepared.group();
    awaitsLastWqe = group != null;
    local = prepared.local();
    remote = prepared.remote();
    // The time that the owner takes before the handshake is not the peer's fault.
    setUpNs += loop.ticker().nanoTime();
    stopTimer();
    listener.onReady();
  }

  private void resumeSetUpClock() {
    Duration limit = settings.connectTimeout();
    if (!limit.isZero()) {
      startTimer(limit.toNanos() - setUpNs, () -> end(Failures.timeout(limit, provider, remote)));
    }
    setUpNs -= loop.ticker().nanoTime();
  }

  /** Any thread: allocates memory in this connection's protection domain. */
  public CompletableFuture<Lease> allocate(RegionSpec region) {
    return whileOpen(() -> resources.allocate(region));
  }

  /** Any thread: makes a window, not yet bound, and wraps it with the lease that ends it. */
  public <T> CompletableFuture<T> allocateWindow(
      Lease on, int offset, int length, Set<Access> access, BiFunction<Lease, Window, T> wrap) {
    return whileOpen(() -> resources.allocateWindow(on, offset, length, access, wrap));
  }

  /** A late call must not start the control thread again after a shutdown. */
  private <T> CompletableFuture<T> whileOpen(Callable<T> verb) {
    return resources.isGone()
        ? CompletableFuture.failedFuture(ConnectionResources.closed())
        : provider.submit(verb);
  }

  /** Returns the group whose receives and pool this connection uses, once it is ready; or null. */
  public @Nullable SharedGroup sharedGroup() {
    return group;
  }

  /** Any thread: closes the lease of all memory allocated so far. */
  public CompletableFuture<?> closeLeases() {
    return resources.isGone()
        ? CompletableFuture.completedFuture(null)
        : provider.submit(
            () -> {
              resources.closeLeases();
              return true;
            });
  }

  /** Calls {@code next} on the loop unless the connection is ending; a failure ends it. */
  public <T> void then(CompletableFuture<T> result, Consumer<T> next) {
    result.whenComplete(
        (value, failure) ->
            later(
                () -> {
                  if (failure != null) {
                    end(Failures.of(failure));
                  } else if (!machine.isEnding()) {
                    next.accept(value);
                  }
                }));
  }

  private <T> void onControl(Callable<T> verb, Consumer<T> next) {
    then(provider.submit(verb), next);
  }

  private interface Step {
    void run() throws IOException;
  }

  private void step(Step step) {
    onControl(
        () -> {
          step.run();
          return true;
        },
        done -> {});
  }

  public boolean isEstablished() {
    return machine.state() == State.ESTABLISHED;
  }

  /** Returns whether the end has begun, after which nothing may be posted. */
  public boolean isEnding() {
    return machine.isEnding();
  }

  /** Returns what posts this connection's work, once it is ready. */
  public Poster poster() {
    return requireNonNull(poster);
  }

  void postFailed(Throwable failure) {
    end(Failures.of(failure));
    // Part of the batch may have been posted, so there is no telling how many completions to await.
    Loops.offer(loop, this::drained);
  }

  @Override
  public void completed(
      long id, CompletionStatus status, Opcode arrival, int length, int immediate) {
    if (status == CompletionStatus.LOCAL_OPERATION_ERROR && WorkIds.isReceive(id)) {
      // Soft-RoCE's word for a message that is too long.
      status = CompletionStatus.LOCAL_LENGTH_ERROR;
    }
    poster().completed(id);
    tally.add(status);
    if (status != CompletionStatus.SUCCESS
        && (worstStatus == CompletionStatus.SUCCESS || worstStatus == CompletionStatus.FLUSHED)) {
      worstStatus = status;
    }
    if (WorkIds.isReceive(id)) {
      tally.add(Count.BYTES_RECEIVED, status == CompletionStatus.SUCCESS ? length : 0);
      listener.onReceive(WorkIds.tag(id), status, arrival, length, immediate);
    } else {
      listener.onSend(WorkIds.tag(id), status);
    }
  }

  @Override
  public void afterCompletions() {
    if (attachment == null) {
      return;
    }
    // The completion that tells what went wrong can come after those that it flushed.
    // It can also come after the disconnect with which the peer answered it.
    boolean explains = worstStatus != CompletionStatus.FLUSHED && (cause == null || causeIsFlush);
    if (worstStatus != CompletionStatus.SUCCESS && (!machine.isEnding() || explains)) {
      IOException failure = Failures.of(worstStatus, provider, remote);
      end(failure);
      cause = failure;
      causeIsFlush = worstStatus == CompletionStatus.FLUSHED;
    }
    listener.afterCompletions();
    if (isDrained()) {
      drained();
    }
  }

  /**
   * Ends the connection, unless that has begun: disconnect, error state, drain, destroy. The
   * listener is called later, never from inside this call.
   *
   * @param failure null for an orderly close
   */
  public void end(@Nullable IOException failure) {
    boolean wasOpen = isEstablished();
    if (!machine.accept(Input.END)) {
      return;
    }
    if (wasOpen) {
      tally.add(Count.CONNECTIONS_CLOSED, 1);
    } else if (failure != null) {
      tally.add(Count.HANDSHAKE_ERRORS, 1);
    }
    cause = failure;
    stopTimer();
    if (machine.state() == State.RELEASING) {
      Loops.offer(loop, this::release);
      return;
    }
    String reason = reason();
    provider.control().execute(() -> resources.stop(reason));
    if (isDrained()) {
      Loops.offer(loop, this::drained);
    } else if (!loop.isShuttingDown()) {
      startTimer(TimeUnit.MILLISECONDS.toNanos(DRAIN_LIMIT_MS), this::drained);
    }
  }

  @Override
  public void abort(@Nullable IOException failure) {
    end(failure);
    drained();
  }

  private void drained() {
    if (machine.accept(Input.DRAINED)) {
      stopTimer();
      poster().detach();
      poller.detach(requireNonNull(attachment));
      attachment = null;
      release();
    }
  }

  private void release() {
    if (releaseRequested) {
      return;
    }
    releaseRequested = true;
    String reason = reason();
    provider
        .control()
        .execute(
            () -> {
              try {
                resources.release(reason);
              } finally {
                Loops.offer(loop, this::released);
              }
            });
    listener.onDrained(cause);
  }

  private void released() {
    if (machine.accept(Input.RELEASED)) {
      cancelShutdownHook.run();
      listener.onClosed(cause);
    }
  }

  /**
   * The loop may not outlive the control thread's work, so the end is reported without waiting for
   * it. Memory that the listener then frees is still freed after the queue pair, by the same
   * thread.
   */
  private void endNow(String what) {
    abort(isEstablished() ? null : new RdmaException(what + " has shut down"));
    release();
    released();
  }

  /** Any thread. The regions go too, but only once the loop has finished with them. */
  private void libraryIsShuttingDown() {
    Runnable end =
        () -> {
          endNow("reactor-rdma");
          closeLeases();
        };
    if (!Loops.offer(loop, end)) {
      loop.terminationFuture().addListener(ended -> closeLeases());
    }
  }

  private String reason() {
    return cause == null ? "" : String.valueOf(cause.getMessage());
  }

  private void startTimer(long delayNs, Runnable task) {
    timer = loop.schedule(task, delayNs, TimeUnit.NANOSECONDS);
  }

  private void stopTimer() {
    if (timer != null) {
      timer.cancel(false);
      timer = null;
    }
  }

  public Counters.Tally tally() {
    return tally;
  }

  public EventLoop loop() {
    return loop;
  }

  public VerbsProvider provider() {
    return provider;
  }

  /** Any thread: returns the local address, or null before the connection is ready. */
  public @Nullable InetSocketAddress localAddress() {
    return local;
  }

  /** Any thread: returns the peer's address. */
  public InetSocketAddress remoteAddress() {
    return remote;
  }
}
