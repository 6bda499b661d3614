package io.reactorrdma.client.resp;

import io.netty.channel.Channel;
import io.netty.util.collection.LongObjectHashMap;
import io.netty.util.collection.LongObjectMap;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import io.reactorrdma.resp.internal.HandshakeErrors;
import io.reactorrdma.resp.internal.RequestDecoder;
import io.reactorrdma.resp.internal.RespEncoder;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;

/**
 * The service calls to one instance, on a connection of their own; see {@link CallFrames}. Its
 * queues hold only calls that count towards {@code maxPending}, or that have just ended. Owned by
 * the channel's event loop, except where a method says otherwise.
 */
final class CallConnection implements CommandHandler.Owner {
  private static final Logger log = LoggerFactory.getLogger(RespClient.class);

  /** The calls that it has been given and has not finished with. Any thread. */
  final AtomicInteger load = new AtomicInteger();

  private final Balancer balancer;
  private final Instance instance;
  private final AtomicBoolean lost = new AtomicBoolean();

  /** Calls that are new, cancelled or have more demand. */
  private final Queue<ServiceCall> inbox = new ConcurrentLinkedQueue<>();

  private final Set<ServiceCall> unsent = new LinkedHashSet<>();
  private final LongObjectMap<ServiceCall> running = new LongObjectHashMap<>();

  /** Running calls that may owe the server a cancel or credit. */
  private final Set<ServiceCall> changed = new LinkedHashSet<>();

  @SuppressWarnings("NullAway.Init") // These three are set by the handshake, before any call comes.
  private CommandHandler handler;

  @SuppressWarnings("NullAway.Init")
  private CallWire wire;

  @SuppressWarnings("NullAway.Init")
  private Heartbeat heartbeat;

  private volatile boolean ended;
  private volatile boolean retired;
  private boolean opened;
  private boolean probeDue;
  private long lastId;
  private long runningBytes;

  CallConnection(Balancer balancer, Instance instance) {
    this.balancer = balancer;
    this.instance = instance;
  }

  @Override
  public Mono<?> finishHandshake(CommandHandler handshaken) {
    return handshaken
        .call(CallFrames.OPEN, CallFrames.VERSION)
        .doOnNext(reply -> open(handshaken, CallWire.agreed(reply)))
        .onErrorComplete(error -> error instanceof RespException refusal && meansNoCalls(refusal));
  }

  private static boolean meansNoCalls(RespException refusal) {
    return !HandshakeErrors.isTemporary(refusal) && !refusal.code().equals("NOAUTH");
  }

  @Override
  public void onOpen(CommandHandler handshaken) {
    if (opened) {
      balancer.onOpen(instance, this);
    } else {
      log.info("Service calls go as ordinary commands, since {} has no others", instance);
      handshaken.close();
      balancer.onPlain(instance);
    }
  }

  private void open(CommandHandler handshaken, CallWire agreed) {
    handler = handshaken;
    wire = agreed;
    Runnable probe =
        () -> {
          probeDue = true;
          handler.wake();
        };
    heartbeat =
        new Heartbeat(
            channel().eventLoop(),
            balancer.settings.timeout(),
            () -> !running.isEmpty(),
            probe,
            handler::reset);
    opened = true;
  }

  /** Any thread. */
  Channel channel() {
    return handler.channel();
  }

  /** Any thread. */
  boolean isSuspect() {
    return heartbeat.isSuspect();
  }

  /** Tells whether it takes no more calls. Any thread. */
  boolean isRetired() {
    return retired;
  }

  /** Takes a call that is on no connection. Any thread. */
  void send(ServiceCall call) {
    load.incrementAndGet();
    call.connection.set(this);
    post(call);
  }

  /** Has the loop look at a call. Any thread. */
  void post(ServiceCall call) {
    inbox.add(call);
    if (ended) {
      collect();
    } else {
      handler.wake();
    }
  }

  /** Empties the inbox. Once the connection has ended, any thread may. */
  @Override
  public void collect() {
    for (ServiceCall call; (call = inbox.poll()) != null; ) {
      call.inInbox.set(false);
      if (!equals(call.connection.get())) {
        call.attend();
      } else if (call.id != 0) {
        changed.add(call);
      } else if (ended) {
        passOn(call);
      } else if (retired || call.isOver()) {
        unsent.remove(call);
        passOn(call);
      } else if (unsent.add(call)) {
        startTimer(call);
      }
    }
    closeIfRetired();
  }

  private void startTimer(ServiceCall call) {
    Runnable expire =
        () -> {
          call.timeOut(
              call.id == 0
                  ? "it was not sent, as the server is not reading or is at its maxCalls"
                  : "it was sent, and may have run");
          call.attend();
        };
    call.timer = channel().eventLoop().schedule(expire, call.leftNs(), TimeUnit.NANOSECONDS);
  }

  /** Gives a call that no server has started back to the balancer. */
  private void passOn(ServiceCall call) {
    if (call.connection.compareAndSet(this, null)) {
      call.cancelTimer();
      load.decrementAndGet();
      balancer.dispatch(call);
    }
  }

  @Override
  public boolean writeFrame(RespEncoder encoder) {
    if (!changed.isEmpty()) {
      ServiceCall call = changed.iterator().next();
      changed.remove(call);
      update(call, encoder);
    } else if (probeDue) {
      probeDue = false;
      encoder.writeCommand(CallWire.probe());
    } else {
      return !unsent.isEmpty() && start(unsent.iterator().next(), encoder);
    }
    return true;
  }

  private void update(ServiceCall call, RespEncoder encoder) {
    long id = call.id;
    if (call.isOver()) {
      finish(call);
      encoder.writeCommand(CallWire.cancel(id));
      closeIfRetired();
    } else {
      long credit = call.takeCredit();
      if (credit > 0) {
        encoder.writeCommand(CallWire.more(id, credit));
      }
    }
  }

  /** Returns false if the server has no room for the call yet. */
  private boolean start(ServiceCall call, RespEncoder encoder) {
    call.takeCredit();
    byte[][] frame = CallWire.call(call, lastId + 1, call.credit);
    long size = RequestDecoder.sizeOf(frame);
    if (size > wire.maxBytes()) {
      // The server would close the connection, and so fail every other call on it.
      call.fail(
          new RespException(
              "ERR %s was not sent: its %d bytes are over the server's maxRequestBytes, %d"
                  .formatted(call.name(), size, wire.maxBytes())));
    } else if (call.leftNs() == 0) {
      call.timeOut("it was not sent");
    } else if (running.size() >= wire.maxCalls() || size > wire.maxBytes() - runningBytes) {
      return false;
    }
    unsent.remove(call);
    if (call.isOver()) {
      passOn(call);
      return true;
    }
    call.id = ++lastId;
    call.sizeBytes = size;
    running.put(call.id, call);
    runningBytes += size;
    if (!call.hasDeadline) {
      call.cancelTimer();
    }
    encoder.writeCommand(frame);
    heartbeat.onSent();
    return true;
  }

  @Override
  public boolean consume(RespValue value) {
    if (!opened) {
      return balancer.pushes.consume(value);
    }
    heartbeat.onHeard();
    if (value.isError()) {
      throw new RespProtocolException("the server said: " + Text.printable(value.asString()));
    } else if (!receiveFrame(value)) {
      balancer.pushes.consume(value);
    }
    return true;
  }

  /** The call fails alone, and the server hears of it as of a cancel. */
  @Override
  public boolean consumeOversized(RespValue head, RespProtocolException error) {
    List<RespValue> frame = head.isNil() ? List.of() : head.asList();
    if (frame.size() == 2
        && (frame.get(0).equals(CallFrames.REPLY) || frame.get(0).equals(CallFrames.NEXT))
        && frame.get(1) instanceof RespValue.Int id) {
      ServiceCall call = running.get(id.value());
      if (call != null) {
        call.fail(error);
        call.attend();
      }
      return true;
    }
    return balancer.pushes.consumeOversized(head, error);
  }

  private boolean receiveFrame(RespValue value) {
    List<RespValue> frame =
        value instanceof RespValue.Push || value instanceof RespValue.Array
            ? value.asList()
            : List.of();
    if (frame.size() != 3 || !(frame.get(1) instanceof RespValue.Int id)) {
      return false;
    }
    RespValue kind = frame.get(0);
    if (kind.equals(CallFrames.REPLY)) {
      answer(running.get(id.value()), frame.get(2));
    } else if (kind.equals(CallFrames.NEXT)) {
      onElement(running.get(id.value()), frame.get(2));
    } else if (kind.equals(CallFrames.DONE)) {
      answer(running.get(id.value()), null);
    } else if (kind.equals(CallFrames.CLOSING)) {
      retire(id.value());
    } else {
      return false;
    }
    return true;
  }

  /** The call is null if it has been cancelled. */
  private void answer(@Nullable ServiceCall call, @Nullable RespValue reply) {
    if (call != null) {
      finish(call);
      call.complete(reply);
      if (!unsent.isEmpty()) {
        handler.wake();
      }
      closeIfRetired();
    }
  }

  private void onElement(@Nullable ServiceCall call, RespValue element) {
    if (call == null) {
      return;
    } else if (--call.credit < 0) {
      throw new RespProtocolException("the server sent an element that nobody had asked for");
    }
    call.next(element);
    if (call.credit == CallFrames.STREAM_WINDOW / 2) {
      call.attend();
    }
  }

  private void finish(ServiceCall call) {
    forget(call);
    call.cancelTimer();
    call.connection.set(null);
    load.decrementAndGet();
  }

  private void forget(ServiceCall call) {
    running.remove(call.id);
    changed.remove(call);
    runningBytes -= call.sizeBytes;
  }

  @Override
  public void onReply(RespValue reply) {}

  /** Takes no more calls, and closes when those that the server has started have ended. */
  void retire(long lastStartedId) {
    retired = true;
    balancer.onRetired(instance, this);
    List<ServiceCall> notStarted = new ArrayList<>(running.values());
    notStarted.removeIf(call -> call.id <= lastStartedId);
    notStarted.forEach(this::forget);
    notStarted.addAll(unsent);
    unsent.clear();
    for (ServiceCall call : notStarted) {
      call.id = 0;
      if (call instanceof ServiceCall.Stream stream) {
        stream.restoreCredit();
      }
      passOn(call);
    }
    closeIfRetired();
  }

  private void closeIfRetired() {
    if (retired && opened && !ended && running.isEmpty()) {
      handler.close();
    }
  }

  @Override
  public void onLost(CommandHandler closed, int unansweredCalls) {
    if (!lost.compareAndSet(false, true)) {
      return;
    }
    retire(Long.MAX_VALUE);
    ConnectionLostException error = new ConnectionLostException(closed.failure());
    for (ServiceCall call : List.copyOf(running.values())) {
      finish(call);
      call.fail(error);
    }
    if (opened) {
      heartbeat.stop();
    }
    ended = true;
    collect();
    balancer.onClosed(this);
  }
}
