package io.reactorrdma.client.resp;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.reactorrdma.client.resp.internal.Multicast;
import io.reactorrdma.client.resp.internal.Settings;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import io.reactorrdma.resp.internal.HandshakeErrors;
import io.reactorrdma.resp.internal.RequestDecoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * The service calls to one instance, on a connection of their own; see {@link CallFrames}. Its
 * queues hold only calls that count towards {@code maxPending}, or that have just ended. Owned by
 * the channel's event loop, except where a method says otherwise.
 */
final class CallConnection extends RespConnection {
  // These tell a slow handler from a server that has stopped answering.
  private static final long PROBE_AFTER_NS = TimeUnit.SECONDS.toNanos(1);
  private static final long SUSPECT_AFTER_NS = TimeUnit.SECONDS.toNanos(2);
  private static final long LEAST_SILENCE_NS = TimeUnit.SECONDS.toNanos(10);

  /** The calls that it has been given and has not finished with. Any thread. */
  final AtomicInteger load = new AtomicInteger();

  /** Whether the server has left a probe unanswered. Any thread. */
  volatile boolean suspect;

  private final Balancer balancer;
  private final Balancer.Instance instance;

  /** Calls that are new, over or have more demand. */
  private final Queue<ServiceCall> inbox = new ConcurrentLinkedQueue<>();

  private final Set<ServiceCall> unsent = new LinkedHashSet<>();
  // In Netty's map consecutive ids are neighbours, and each removal searches them all.
  private final Map<Long, ServiceCall> running = new HashMap<>();

  /** Running calls that may owe the server a cancel or credit. */
  private final Set<ServiceCall> changed = new LinkedHashSet<>();

  /** Null until the server has agreed to service calls. */
  private @Nullable CallWire wire;

  private volatile boolean lost;
  private boolean probeDue;
  private boolean probed;
  private long lastId;
  private long runningBytes;

  CallConnection(Balancer balancer, Balancer.Instance instance, Channel channel) {
    super(balancer.settings, channel);
    this.balancer = balancer;
    this.instance = instance;
  }

  @Override
  Mono<?> finishHandshake() {
    return call(CallFrames.OPEN, CallFrames.VERSION)
        .doOnNext(reply -> wire = CallWire.agreed(reply))
        .onErrorComplete(error -> error instanceof RespException refusal && meansNoCalls(refusal));
  }

  private static boolean meansNoCalls(RespException refusal) {
    return !HandshakeErrors.isTemporary(refusal) && !refusal.code().equals("NOAUTH");
  }

  @Override
  void onOpen() {
    if (wire != null) {
      instance.onOpen(this);
    } else {
      Settings.log.info("Service calls go as ordinary commands, since {} has no others", instance);
      close();
      instance.onPlain();
    }
  }

  /** Takes a call that is on no connection. Any thread. */
  void accept(ServiceCall call) {
    load.incrementAndGet();
    call.connection = this;
    post(call);
  }

  /** Has the loop look at a call. Any thread. */
  void post(ServiceCall call) {
    inbox.add(call);
    if (lost) {
      collect();
    } else {
      wake();
    }
  }

  /** Empties the inbox. Once the connection has been lost, any thread may. */
  @Override
  void collect() {
    for (ServiceCall call; (call = inbox.poll()) != null; ) {
      if (!equals(call.connection)) {
        call.attend();
      } else if (call.id != 0) {
        changed.add(call);
      } else if (lost) {
        passOn(call);
      } else if (isRetired() || call.isOver()) {
        unsent.remove(call);
        passOn(call);
      } else {
        sweeper.watch(call);
        // Most calls have nothing to wait for, and so never enter the set.
        boolean first = unsent.isEmpty() && changed.isEmpty() && hasRoom();
        if (!first || !tryStart(call)) {
          unsent.add(call);
        }
      }
    }
  }

  /** Gives a call that no server has started back to the balancer. */
  private void passOn(ServiceCall call) {
    if (call.leave(this)) {
      load.decrementAndGet();
      balancer.dispatch(call);
    }
  }

  @Override
  boolean writeNext() {
    if (!changed.isEmpty()) {
      update(changed.iterator().next());
    } else if (probeDue) {
      probeDue = false;
      encoder.writeCommand(CallWire.probe());
    } else {
      return !unsent.isEmpty() && !isRetired() && startOrFail(unsent.iterator().next());
    }
    return true;
  }

  private void update(ServiceCall call) {
    changed.remove(call);
    if (call.isOver()) {
      finish(call);
      encoder.writeCommand(CallWire.cancel(call.id));
    } else if (call.elements != null) {
      long credit = call.elements.takeCredit();
      if (credit > 0) {
        encoder.writeCommand(CallWire.more(call.id, credit));
      }
    }
  }

  /** Returns false if the server has no room for the call yet. */
  private boolean startOrFail(ServiceCall call) {
    if (call.isOver() || !tryStart(call)) {
      long maxBytes = requireNonNull(wire).maxBytes();
      if (call.sizeBytes > maxBytes) {
        // The server would close the connection, and so fail every other call on it.
        call.fail(
            new RespException(
                "ERR %s was not sent: its %d bytes are over the server's maxRequestBytes, %d"
                    .formatted(call.name(), call.sizeBytes, maxBytes)));
      } else if (call.leftNs(System.nanoTime()) == 0) {
        call.timeOut("it was not sent");
      } else if (!call.isOver()) {
        return false;
      }
      passOn(call);
    }
    unsent.remove(call);
    return true;
  }

  /** Measures a call, and writes it if it has time left and the server has room for it. */
  private boolean tryStart(ServiceCall call) {
    if (call.elements != null) {
      call.elements.takeCredit();
    }
    long leftNs = call.leftNs(System.nanoTime());
    byte[][] frame = CallWire.call(call, lastId + 1, leftNs);
    call.sizeBytes = RequestDecoder.sizeOf(frame);
    if (leftNs == 0
        || running.size() >= requireNonNull(wire).maxCalls()
        || call.sizeBytes > wire.maxBytes() - runningBytes) {
      return false;
    }
    call.id = ++lastId;
    running.put(call.id, call);
    runningBytes += call.sizeBytes;
    encoder.writeCommand(frame);
    return true;
  }

  @Override
  int unanswered() {
    return running.size();
  }

  @Override
  void sweep(long nowNs) {
    List<ServiceCall> calls = new ArrayList<>(running.values());
    calls.removeIf(call -> !call.hasDeadline());
    calls.addAll(unsent);
    for (ServiceCall call : calls) {
      if (call.leftNs(nowNs) > 0) {
        sweeper.watch(call);
      } else if (!call.isOver()) {
        if (call.id == 0) {
          call.timeOutUnsent("the server is not reading or is at its maxCalls");
        } else {
          call.timeOutSent();
        }
        call.attend();
      }
    }
    checkSilence(sweeper.silentNs());
  }

  private void checkSilence(long silentNs) {
    suspect = silentNs >= SUSPECT_AFTER_NS;
    if (silentNs > Math.max(LEAST_SILENCE_NS, SILENT_TIMEOUTS * settings.timeout().toNanos())) {
      reset(sweeper.silenceError());
    } else if (silentNs > 0 || !running.isEmpty()) {
      sweeper.keepSweeping();
    }
    if (silentNs >= PROBE_AFTER_NS && !probed) {
      probeDue = true;
      wake();
    }
    probed = silentNs >= PROBE_AFTER_NS;
  }

  @Override
  boolean consume(RespValue value, @Nullable RespProtocolException tooLarge) {
    if (wire == null) {
      return balancer.pushes.consume(value, tooLarge);
    } else if (value.isError()) {
      throw new RespProtocolException("the server said: " + Text.printable(value.asString()));
    } else if (suspect) {
      suspect = false;
    }
    // A value that is too large and is for nobody ends the connection, since a call may await it.
    return receiveFrame(partsOf(value), tooLarge)
        || balancer.pushes.consume(value, tooLarge)
        || tooLarge == null;
  }

  private boolean receiveFrame(List<RespValue> frame, @Nullable RespProtocolException tooLarge) {
    if (frame.size() != (tooLarge == null ? 3 : 2) || !(frame.get(1) instanceof RespValue.Int id)) {
      return false;
    }
    RespValue kind = frame.get(0);
    boolean reply = kind.equals(CallFrames.REPLY);
    if (reply || kind.equals(CallFrames.NEXT) || kind.equals(CallFrames.DONE)) {
      ServiceCall call = running.get(id.value());
      if (call == null) {
        return true; // It has been cancelled.
      } else if (tooLarge != null) {
        // The call fails alone, and the server hears of it as of a cancel.
        call.fail(tooLarge);
        call.attend();
      } else if (!reply && call.elements == null) {
        throw new RespProtocolException("the server answered a single call as if it were a stream");
      } else if (reply || kind.equals(CallFrames.DONE)) {
        answer(call, reply ? frame.get(2) : null);
      } else {
        onElement(call, frame.get(2));
      }
    } else if (kind.equals(CallFrames.CLOSING)) {
      onClosing(id.value());
    } else {
      return false;
    }
    return true;
  }

  private void answer(ServiceCall call, @Nullable RespValue reply) {
    finish(call);
    if (CallFrames.TIMED_OUT.equals(reply)) {
      call.timeOutSent();
    } else {
      call.complete(reply);
    }
    if (!unsent.isEmpty()) {
      wake();
    }
  }

  private void onElement(ServiceCall call, RespValue element) {
    ServiceCall.Elements elements = call.elements;
    if (elements == null || --elements.credit < 0) {
      throw new RespProtocolException("the server sent an element that nobody had asked for");
    } else if (!Multicast.guarded(() -> elements.sink.next(element))) {
      call.dispose();
    } else if (elements.credit == CallFrames.STREAM_WINDOW / 2) {
      call.attend();
    }
  }

  private void finish(ServiceCall call) {
    forget(call);
    call.connection = null;
    load.decrementAndGet();
  }

  private void forget(ServiceCall call) {
    running.remove(call.id);
    runningBytes -= call.sizeBytes;
    if (!changed.isEmpty()) {
      changed.remove(call);
    }
  }

  /** The server is stopping, so the calls that it has not started may go elsewhere. */
  private void onClosing(long lastStartedId) {
    retire();
    for (ServiceCall call : List.copyOf(running.values())) {
      if (call.id > lastStartedId) {
        forget(call);
        call.id = 0;
        if (call.elements != null) {
          call.elements.restoreCredit();
        }
        unsent.add(call);
      }
    }
    onRetired();
  }

  @Override
  void onRetired() {
    instance.onRetired(this);
    List<ServiceCall> calls = List.copyOf(unsent);
    unsent.clear();
    calls.forEach(this::passOn);
  }

  @Override
  void onLost(ConnectionLostException error) {
    onRetired();
    for (ServiceCall call : List.copyOf(running.values())) {
      finish(call);
      call.fail(error);
    }
    lost = true;
    collect();
  }
}
