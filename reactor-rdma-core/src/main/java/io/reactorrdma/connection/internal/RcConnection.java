package io.reactorrdma.connection.internal;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.reactorrdma.connection.ConnectionSettings;
import io.reactorrdma.connection.internal.ConnectionStateMachine.Input;
import io.reactorrdma.connection.internal.ConnectionStateMachine.State;
import io.reactorrdma.connection.internal.cards.Cards;
import io.reactorrdma.connection.internal.queue.CompletionHandler;
import io.reactorrdma.connection.internal.queue.Poller;
import io.reactorrdma.connection.internal.queue.SharedGroup;
import io.reactorrdma.connection.internal.queue.WorkIds;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.Counters;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One connection: sets it up, sends slow verbs to the control thread, and passes completions on. A
 * {@link ConnectionEnd} takes it down. Owned by its event loop, but where a method says not.
 */
public final class RcConnection implements CompletionHandler {
  /** Tags are counted modulo this plus one. */
  public static final int TAG_MASK = WorkIds.TAG_MASK;

  private static final int RESOLVE_LIMIT_MS = 5_000;
  private static final Logger log = LoggerFactory.getLogger(RcConnection.class);

  final ConnectionResources resources;
  final ConnectionPlan plan;
  final Poller poller;

  private final ConnectionStateMachine machine = new ConnectionStateMachine();
  private final EventLoop loop;
  private final VerbsProvider provider;
  private final ConnectionSettings settings;
  private final ConnectionListener listener;
  private final ConnectionEnd end;

  /** The provider's, until the connection knows its card. */
  private Counters.Tally tally;

  private volatile InetSocketAddress remote;
  private @Nullable Poster poster;
  private volatile ConnectionResources.@Nullable Prepared prepared;
  private byte[] requestData = {};
  private boolean listensOnEveryCard;

  /** Creates a connection, on its loop. Start it with {@link #resolve} or {@link #adopt}. */
  public RcConnection(
      EventLoop loop,
      VerbsProvider provider,
      InetSocketAddress remote,
      ConnectionSettings settings,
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
    this.end = new ConnectionEnd(this, machine, listener);
    this.resources =
        new ConnectionResources(
            provider, settings, plan.budgetPercent(), end::libraryIsShuttingDown);
  }

  public void resolve(@Nullable InetSocketAddress source) {
    if (machine.accept(Input.RESOLVE)) {
      end.resumeSetUpClock(settings.connectTimeout());
      step(
          () -> {
            InetSocketAddress from =
                source != null ? source : Cards.sourceFor(provider, settings, remote.getAddress());
            resources.createId(this::hear).resolveAddress(from, remote, RESOLVE_LIMIT_MS);
          });
    }
  }

  /** Takes over a request that the caller has {@linkplain PendingRequest#claim claimed}. */
  public void adopt(PendingRequest request) {
    if (machine.accept(Input.ADOPT_REQUEST)) {
      end.resumeSetUpClock(settings.connectTimeout());
      requestData = request.request().privateData();
      listensOnEveryCard = request.listensOnEveryCard;
      step(() -> resources.adopt(request, this::hear));
      prepare();
    }
  }

  /** Connects or accepts, and returns false if the connection is not waiting to. */
  public boolean handshake(byte[] privateData) {
    if (!machine.accept(Input.HANDSHAKE)) {
      return false;
    }
    end.resumeSetUpClock(settings.connectTimeout());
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
    if (input == Input.END) {
      end.happened(event);
    } else if (!machine.isEnding()) {
      listener.onEvent(event);
      advance(input, event);
    }
  }

  private void advance(Input input, CmEvent event) {
    if (machine.accept(input)) {
      switch (machine.state()) {
        case RESOLVING_ROUTE ->
            step(() -> resources.id().resolveRoute(settings.trafficClass(), RESOLVE_LIMIT_MS));
        case PREPARING -> prepare();
        default -> {
          end.onEstablished();
          count(Count.CONNECTIONS_OPENED);
          listener.onEstablished(event);
        }
      }
    }
  }

  void count(Count event) {
    tally.add(event, plan.isCounted() ? 1 : 0);
  }

  private void prepare() {
    Consumer<DeviceEvent> events = event -> later(() -> end.happened(event));
    then(provider.submit(() -> resources.prepare(loop, plan, events)), this::prepared);
  }

  private void prepared(ConnectionResources.Prepared prepared) {
    try {
      Poller.Attachment attachment =
          poller.attach(
              this,
              prepared.queue(),
              prepared.queuePair().number(),
              prepared.group(),
              settings.spinTime().toNanos());
      poster = new Poster(this, prepared.queuePair(), attachment);
    } catch (IOException e) {
      end(e);
      return;
    }
    machine.accept(Input.PREPARED);
    this.prepared = prepared;
    tally = prepared.counters().mine();
    end.onPrepared();
    // An address that was dialled keeps its host's name, as a socket's does.
    remote = prepared.remote().equals(remote) ? remote : prepared.remote();
    listener.onReady();
  }

  /** Any thread: returns what makes this connection's regions and windows. */
  public Registrar registrar() {
    return resources.registrar;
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
    return requireNonNull(prepared).spec().pieces();
  }

  /** Returns what its {@link ConnectionPlan} decided, once the connection is ready. */
  public int receives() {
    return requireNonNull(prepared).spec().receiveDepth();
  }

  /** Returns the private data of the request that it has adopted, or none. */
  public byte[] requestData() {
    return requestData;
  }

  /** Returns whether it was accepted by a listener that is bound to no one address. */
  public boolean listensOnEveryCard() {
    return listensOnEveryCard;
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

  private interface Step {
    void run() throws IOException;
  }

  private void step(Step step) {
    Callable<Boolean> verb =
        () -> {
          step.run();
          return true;
        };
    then(provider.submit(verb), done -> {});
  }

  public boolean isEstablished() {
    return machine.state() == State.ESTABLISHED;
  }

  public boolean isHandshaking() {
    return machine.state() == State.HANDSHAKING;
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
    Loops.offer(loop, end::drained);
  }

  @Override
  public void completed(
      long id, CompletionStatus status, Opcode arrival, int length, int immediate) {
    if (status == CompletionStatus.LOCAL_OPERATION_ERROR && WorkIds.isReceive(id)) {
      // Soft-RoCE's word for a message that is too long.
      status = CompletionStatus.LOCAL_LENGTH_ERROR;
    }
    poster().completed(id, status, length);
    end.note(status);
    if (WorkIds.isReceive(id)) {
      listener.onReceive(WorkIds.tag(id), status, arrival, length, immediate);
    } else {
      listener.onSend(WorkIds.tag(id), status);
    }
  }

  @Override
  public void afterCompletions() {
    if (machine.isReleasing()) {
      return;
    }
    end.judgeCompletions();
    listener.afterCompletions();
    end.proceedIfDrained();
  }

  /**
   * Ends the connection, unless that has begun: disconnect, error state, drain, destroy. The
   * listener is called later, never from inside this call.
   *
   * @param failure null for an orderly close
   */
  public void end(@Nullable IOException failure) {
    end.begin(failure);
  }

  @Override
  public void abort(@Nullable IOException failure) {
    end.abort(failure);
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
