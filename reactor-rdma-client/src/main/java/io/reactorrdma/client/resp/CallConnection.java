package io.reactorrdma.client.resp;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.util.ReferenceCountUtil;
import io.reactorrdma.client.resp.internal.CallBuffers;
import io.reactorrdma.client.resp.internal.CallWire;
import io.reactorrdma.client.resp.internal.Settings;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import io.reactorrdma.resp.internal.HandshakeErrors;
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
  private static final long DOWN_AFTER_NS = TimeUnit.SECONDS.toNanos(5);
  private static final long LEAST_SILENCE_NS = TimeUnit.SECONDS.toNanos(10);

  /** The calls that it has been given and has not finished with. Any thread. */
  final AtomicInteger load = new AtomicInteger();

  /** Whether the server has left a probe unanswered. Any thread. */
  volatile boolean suspect;

  /** Whether it has done so for so long that it is given no calls. Any thread. */
  volatile boolean down;

  private final Balancer balancer;
  private final Balancer.Instance instance;

  /** Calls that are new, over or have more demand. */
  private final Queue<PendingCall> inbox = new ConcurrentLinkedQueue<>();

  private final Set<PendingCall> unsent = new LinkedHashSet<>();
  // In Netty's map consecutive ids are neighbours, and each removal searches them all.
  private final Map<Long, PendingCall> running = new HashMap<>();

  /** Running calls that may owe the server a cancel or credit. */
  private final Set<PendingCall> changed = new LinkedHashSet<>();

  /** Running calls whose uploads may have elements, which they send in turn. */
  private final Set<PendingCall> uploading = new LinkedHashSet<>();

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
    decoder.viewCallValues(id -> running.containsKey(id) && running.get(id).wantsBuffers());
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
  void accept(PendingCall call) {
    load.incrementAndGet();
    call.connection = this;
    post(call);
  }

  /** Has the loop look at a call. Any thread. */
  void post(PendingCall call) {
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
    for (PendingCall call; (call = inbox.poll()) != null; ) {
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
  private void passOn(PendingCall call) {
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
    } else if (unsent.isEmpty() || isRetired() || !startOrFail(unsent.iterator().next())) {
      return !uploading.isEmpty() && upload(uploading.iterator().next());
    }
    return true;
  }

  private void update(PendingCall call) {
    changed.remove(call);
    if (call.isOver()) {
      finish(call);
      encoder.writeCommand(CallWire.cancel(call.id));
      return;
    }
    long credit = call.elements == null ? 0 : call.elements.inflow().takeCredit();
    if (credit > 0) {
      encoder.writeCommand(CallWire.more(call.id, credit));
    }
    if (call.upload != null) {
      uploading.add(call);
    }
  }

  /** Writes enough of an upload to be worth a flush, and then gives other calls their turn. */
  private boolean upload(PendingCall call) {
    uploading.remove(call);
    if (requireNonNull(call.upload).writeBatch(encoder, call.id, requireNonNull(wire).maxBytes())) {
      uploading.add(call);
    }
    return true;
  }

  /** Returns false if the server has no room for the call yet. */
  private boolean startOrFail(PendingCall call) {
    if (call.isOver() || !tryStart(call)) {
      long maxBytes = requireNonNull(wire).maxBytes();
      if (call.sizeBytes > maxBytes) {
        // The server would close the connection, and so fail every other call on it.
        call.failUnsent(
            "its %d bytes are over the server's maxRequestBytes, %d"
                .formatted(call.sizeBytes, maxBytes),
            null);
      } else if (call.leftNs(System.nanoTime()) == 0) {
        call.timeOutUnsent("its time ran out first");
      } else if (!call.isOver()) {
        return false;
      }
      passOn(call);
    }
    unsent.remove(call);
    return true;
  }

  /** Writes a call if it has time left and the server has room for it. */
  private boolean tryStart(PendingCall call) {
    long leftNs = call.leftNs(System.nanoTime());
    if (leftNs == 0
        || running.size() >= requireNonNull(wire).maxCalls()
        || call.sizeBytes > wire.maxBytes() - runningBytes) {
      return false;
    } else if (!call.write(encoder, lastId + 1, leftNs)) {
      call.dispose();
      return false;
    }
    call.id = ++lastId;
    running.put(call.id, call);
    runningBytes += call.sizeBytes;
    return true;
  }

  @Override
  int unanswered() {
    return running.size();
  }

  @Override
  void sweep(long nowNs) {
    List<PendingCall> calls = new ArrayList<>(running.values());
    calls.removeIf(call -> !call.hasDeadline());
    calls.addAll(unsent);
    for (PendingCall call : calls) {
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
    if (suspect && balancer.otherThan(this) != null) {
      List.copyOf(running.values()).forEach(this::moveIfIdempotent);
    }
  }

  /**
   * An instance that has stopped may not close its connections, so its calls need not wait for
   * that.
   */
  private void moveIfIdempotent(PendingCall call) {
    long id = call.id;
    if (call.isIdempotent()
        && moveElsewhere(call, new ConnectionLostException(sweeper.silenceError()))) {
      encoder.writeCommand(CallWire.cancel(id));
      wake();
    }
  }

  /**
   * Sends a running call to another instance if it can, given why it may have run here, if it may.
   */
  private boolean moveElsewhere(PendingCall call, @Nullable ConnectionLostException loss) {
    CallConnection other = balancer.otherThan(this);
    if (other == null || !balancer.spendRetry(call)) {
      return false;
    }
    call.earlierLoss = loss == null ? call.earlierLoss : loss;
    finish(call);
    call.restart();
    other.accept(call);
    return true;
  }

  private void checkSilence(long silentNs) {
    suspect = silentNs >= SUSPECT_AFTER_NS;
    // With no room, the probe may only be waiting behind a large call.
    setDown(silentNs >= DOWN_AFTER_NS && (down || hasRoom()));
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

  private void setDown(boolean now) {
    if (down != now) {
      down = now;
      balancer.onInstancesChanged();
    }
  }

  @Override
  boolean consume(RespValue value, @Nullable RespProtocolException tooLarge) {
    if (wire == null) {
      return balancer.pushes.consume(value, tooLarge);
    } else if (value.isError()) {
      throw new RespProtocolException("the server said: " + Text.printable(value.asString()));
    } else if (suspect) {
      suspect = false;
      setDown(false);
    }
    // A value that is too large and is for nobody ends the connection, since a call may await it.
    return receiveFrame(partsOf(value), tooLarge)
        || balancer.pushes.consume(value, tooLarge)
        || tooLarge == null;
  }

  private boolean receiveFrame(List<RespValue> frame, @Nullable RespProtocolException tooLarge) {
    if (frame.size() < (tooLarge == null ? 3 : 2) || !(frame.get(1) instanceof RespValue.Int id)) {
      return false;
    }
    RespValue kind = frame.get(0);
    if (kind.equals(CallFrames.CLOSING)) {
      onClosing(id.value());
      return true;
    } else if (!CallFrames.ABOUT_A_CALL.contains(kind)) {
      return false;
    }
    PendingCall call = running.get(id.value());
    if (tooLarge != null) {
      if (call != null) {
        call.abandon(tooLarge);
      }
    } else if (call == null) {
      // It has been cancelled, perhaps while this value was arriving.
      ReferenceCountUtil.release(CallBuffers.bufferOf(frame.get(2)));
    } else {
      receive(call, kind, frame.get(2), frame.size() > 3 ? frame.get(3) : null);
    }
    return true;
  }

  private void receive(
      PendingCall call, RespValue kind, RespValue value, @Nullable RespValue details) {
    if (kind.equals(CallFrames.REPLY)) {
      call.hold(value);
      answer(call, value, details);
    } else if (kind.equals(CallFrames.NEXT)) {
      call.onElement(value);
    } else if (kind.equals(CallFrames.HEADERS)) {
      call.onHeaders(value);
    } else if (kind.equals(CallFrames.DONE) && call.elements != null) {
      answer(call, null, null);
    } else if (kind.equals(CallFrames.REFUSED) && value.isError()) {
      if (!moveElsewhere(call, null)) {
        finish(call);
        call.failUnsent(value.asString(), new RespException(value.asString()));
      }
    } else if (kind.equals(CallFrames.UPLOAD_MORE) && call.upload != null) {
      call.upload.grant(value.asLong());
    } else if (kind.equals(CallFrames.UPLOAD_CANCEL) && call.upload != null) {
      call.upload.close();
    } else {
      throw new RespProtocolException("the server's " + kind.asString() + " does not fit its call");
    }
  }

  private void answer(PendingCall call, @Nullable RespValue reply, @Nullable RespValue details) {
    finish(call);
    if (CallFrames.TIMED_OUT.equals(reply)) {
      call.timeOutSent();
    } else if (details != null && reply != null && reply.isError()) {
      call.fail(new RespException(reply.asString(), details));
    } else {
      call.complete(reply);
    }
  }

  private void finish(PendingCall call) {
    forget(call);
    call.connection = null;
    load.decrementAndGet();
  }

  private void forget(PendingCall call) {
    running.remove(call.id);
    runningBytes -= call.sizeBytes;
    if (!changed.isEmpty()) {
      changed.remove(call);
    }
    if (call.upload != null) {
      uploading.remove(call);
    }
    if (!unsent.isEmpty()) {
      wake();
    }
  }

  /** The server is stopping, so the calls that it has not started may go elsewhere. */
  private void onClosing(long lastStartedId) {
    retire();
    for (PendingCall call : List.copyOf(running.values())) {
      if (call.id > lastStartedId) {
        forget(call);
        call.restart();
        unsent.add(call);
      }
    }
    onRetired();
  }

  @Override
  void onRetired() {
    instance.onRetired(this);
    List<PendingCall> calls = List.copyOf(unsent);
    unsent.clear();
    calls.forEach(this::passOn);
  }

  @Override
  void onLost(ConnectionLostException error) {
    onRetired();
    for (PendingCall call : List.copyOf(running.values())) {
      finish(call);
      if (call.isIdempotent() && balancer.spendRetry(call)) {
        call.earlierLoss = error;
        call.restart();
        balancer.dispatch(call);
      } else {
        call.fail(error);
      }
    }
    lost = true;
    collect();
  }
}
