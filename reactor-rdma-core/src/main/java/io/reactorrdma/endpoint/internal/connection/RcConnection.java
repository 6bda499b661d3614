package io.reactorrdma.endpoint.internal.connection;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.endpoint.internal.connection.ConnectionStateMachine.Input;
import io.reactorrdma.endpoint.internal.connection.ConnectionStateMachine.State;
import io.reactorrdma.endpoint.internal.queue.CompletionHandler;
import io.reactorrdma.endpoint.internal.queue.Poller;
import io.reactorrdma.endpoint.internal.queue.SharedGroup;
import io.reactorrdma.endpoint.internal.queue.WorkIds;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Count;
import io.reactorrdma.verbs.internal.Counters;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.LoopShutdownHook;
import io.reactorrdma.verbs.internal.Loops;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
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
  private final ConnectionPlan plan;
  private final ConnectionTimer timer;
  private final CloseCause cause = new CloseCause();
  private final ConnectionListener listener;
  private final ConnectionResources resources;
  private final Runnable cancelShutdownHook;
  private final Counters.Tally tally;

  private volatile InetSocketAddress remote;
  private @Nullable Poster poster;
  private Poller.@Nullable Attachment attachment;
  private volatile ConnectionResources.@Nullable Prepared prepared;
  private byte[] requestData = {};
  private boolean awaitsLastWqe;

  /** On iWARP a flush or a disconnect only begins the close, and an event says how it ended. */
  private boolean awaitsDisconnect;

  private boolean peerBeganClose;
  private boolean releaseRequested;

  /** Creates a connection, on its loop. Start it with {@link #resolve} or {@link #adopt}. */
  public RcConnection(
      EventLoop loop,
      VerbsProvider provider,
      InetSocketAddress remote,
      RdmaSettings settings,
      ConnectionPlan plan,
      ConnectionListener listener) {
    this.loop = loop;
    this.poller = Poller.of(loop);
    this.provider = provider;
    this.tally = provider.tracker().counters().mine();
    this.remote = remote;
    this.settings = settings;
    this.listener = listener;

    this.plan = plan;
    this.timer = new ConnectionTimer(loop);
    this.cancelShutdownHook = LoopShutdownHook.add(loop, () -> endNow("The event loop"));
    this.resources =
        new ConnectionResources(
            provider, settings, plan.budgetPercent(), this::libraryIsShuttingDown);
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
      requestData = request.request().privateData();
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
    Input input = Input.of(event.type());
    boolean closes = awaitsDisconnect && input == Input.END;
    if (closes) {
      poller.catchUp();
    }
    if (!machine.isEnding()) {
      listener.onEvent(event);
      advance(input, event);
    } else if (closes && machine.state() == State.DRAINING && peerBeganClose) {
      listener.onEvent(event);
      cause.setIfOrderly(Failures.of(event, true, provider, remote));
    }
    if (closes) {
      // Software iWARP never flushes what was posted after the peer had closed.
      drained();
    }
  }

  private void advance(Input input, CmEvent event) {
    if (input == Input.END) {
      end(Failures.of(event, isEstablished(), provider, remote));
    } else if (machine.accept(input)) {
      switch (machine.state()) {
        case RESOLVING_ROUTE ->
            step(() -> resources.id().resolveRoute(settings.trafficClass(), RESOLVE_LIMIT_MS));
        case PREPARING -> prepare();
        default -> {
          timer.stop();
          awaitsDisconnect = capabilities().runsOverTcp();
          tally.add(Count.CONNECTIONS_OPENED, plan.isCounted() ? 1 : 0);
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
    if (peerBeganClose) {
      cause.setIfOrderly(Failures.of(event, provider, remote));
    }
    awaitsLastWqe &= event.type() != DeviceEvent.Type.LAST_WQE_REACHED;
    if (isDrained()) {
      drained();
    }
  }

  private boolean isDrained() {
    return (poster == null || !poster.awaitsCompletions()) && !awaitsLastWqe && !awaitsDisconnect;
  }

  private void prepare() {
    onControl(
        () -> resources.prepare(loop, plan, event -> later(() -> happened(event))), this::prepared);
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
    this.prepared = prepared;
    awaitsLastWqe = prepared.group() != null;
    // An address that was dialled keeps its host's name, as a socket's does.
    remote = prepared.remote().equals(remote) ? remote : prepared.remote();
    // The time that the owner takes before the handshake is not the peer's fault.
    timer.pauseSetUp();
    listener.onReady();
  }

  private void resumeSetUpClock() {
    Duration limit = settings.connectTimeout();
    timer.resumeSetUp(limit, () -> end(Failures.timeout(limit, provider, remote)));
  }

  /** Any thread: returns what makes this connection's regions and windows. */
  public Registrar registrar() {
    return new Registrar(provider, resources);
  }

  /** Returns the group whose receives and pool this connection uses, once it is ready; or null. */
  public @Nullable SharedGroup sharedGroup() {
    return prepared == null ? null : prepared.group();
  }

  /** Any thread: returns what the device can do, once the connection is ready. */
  public Capabilities capabilities() {
    return device().capabilities();
  }

  /** Any thread: returns the device, once the connection is ready. */
  public Device device() {
    return requireNonNull(prepared).device();
  }

  /** Any thread: returns the budget of pinned memory in bytes, once the connection is ready. */
  public long pinLimit() {
    return requireNonNull(prepared).pinLimit();
  }

  /**
   * Any thread: returns the most buffers that one request may name, once the connection is ready.
   */
  public int pieces() {
    return requireNonNull(prepared).pieces();
  }

  /** Returns what its {@link ConnectionPlan} decided, once the connection is ready. */
  public int receives() {
    return requireNonNull(prepared).receives();
  }

  /** Returns the private data of the request that it has adopted, or none. */
  public byte[] requestData() {
    return requestData;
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
    poster().completed(id, status, length);
    cause.note(status);
    if (WorkIds.isReceive(id)) {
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
    CompletionStatus worst = cause.worstStatus();
    if (worst == CompletionStatus.FLUSHED && capabilities().runsOverTcp()) {
      if (isEstablished()) { // Before that, the event that is on its way will end it.
        peerBeganClose = true;
        end(null);
      }
    } else if (worst != CompletionStatus.SUCCESS
        && (!machine.isEnding() || cause.completionsExplain())) {
      IOException failure = Failures.of(worst, provider, remote);
      end(failure);
      cause.setFromCompletions(failure);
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
      tally.add(Count.CONNECTIONS_CLOSED, plan.isCounted() ? 1 : 0);
    } else if (failure != null) {
      tally.add(Count.HANDSHAKE_ERRORS, plan.isCounted() ? 1 : 0);
    }
    cause.set(failure);
    awaitsDisconnect &= failure == null;
    timer.stop();
    if (machine.state() == State.RELEASING) {
      Loops.offer(loop, this::release);
      return;
    }
    String reason = cause.reason();
    // On iWARP the disconnect flushes too, and the error state would reset the connection.
    boolean flush = !awaitsDisconnect;
    provider.control().execute(() -> resources.stop(reason, flush));
    if (isDrained()) {
      Loops.offer(loop, this::drained);
    } else if (!loop.isShuttingDown()) {
      timer.start(TimeUnit.MILLISECONDS.toNanos(DRAIN_LIMIT_MS), this::drained);
    }
  }

  @Override
  public void abort(@Nullable IOException failure) {
    end(failure);
    drained();
  }

  private void drained() {
    if (machine.accept(Input.DRAINED)) {
      timer.stop();
      if (poster != null) {
        poster.detach();
      }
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
    String reason = cause.reason();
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
    listener.onDrained(cause.failure());
  }

  private void released() {
    if (machine.accept(Input.RELEASED)) {
      cancelShutdownHook.run();
      listener.onClosed(cause.failure());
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
          registrar().closeLeases();
        };
    if (!Loops.offer(loop, end)) {
      loop.terminationFuture().addListener(ended -> registrar().closeLeases());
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
    return prepared == null ? null : prepared.local();
  }

  /** Any thread: returns the peer's address. */
  public InetSocketAddress remoteAddress() {
    return remote;
  }
}
