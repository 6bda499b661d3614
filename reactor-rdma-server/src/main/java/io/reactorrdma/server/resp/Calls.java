package io.reactorrdma.server.resp;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import io.reactorrdma.resp.internal.Outflow;
import io.reactorrdma.server.resp.internal.Envelope;
import io.reactorrdma.server.resp.internal.Limits;
import io.reactorrdma.server.resp.internal.Upload;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The service calls of one connection, which run side by side and end in any order; see {@link
 * CallFrames}. Owned by the connection's event loop, except where a method says otherwise.
 */
final class Calls {
  private static final int CALL_ARITY = -CallFrames.CALL_PREFIX_WORDS - 1;

  /** The client's frames. */
  static final CommandSet COMMANDS =
      builder ->
          builder
              .immediate(CallFrames.OPEN, -2, Calls::open)
              .immediate(CallFrames.CALL, CALL_ARITY, frame -> of(frame).start(frame, false))
              .immediate(CallFrames.UPLOAD, CALL_ARITY, frame -> of(frame).start(frame, true))
              .immediate(CallFrames.UPLOAD_NEXT, 3, frame -> of(frame).receive(frame))
              .bufferArguments(CallFrames.UPLOAD_NEXT)
              .immediate(CallFrames.UPLOAD_DONE, 2, frame -> of(frame).receive(frame))
              .immediate(CallFrames.MORE, 3, frame -> of(frame).grant(frame))
              .immediate(CallFrames.CANCEL, 2, frame -> of(frame).cancel(frame));

  /** Streams pause while this much output waits, which bounds what a reply queues behind. */
  private static final int STREAM_BACKLOG_BYTES = Outflow.BATCH_BYTES;

  /** How long a stopping server waits for the client to close first, so that no reset is sent. */
  private static final long LINGER_MS = 1000;

  final RespConnection connection;

  private final Limits limits;
  // In Netty's map consecutive ids are neighbours, and each removal searches them all.
  private final Map<Long, RunningCall> running = new HashMap<>();

  // A call is in each of these at most once.
  private final Queue<RunningCall> ended = new ConcurrentLinkedQueue<>();
  private final Queue<StreamingCall> paused = new ConcurrentLinkedQueue<>();

  /** Uploads whose handlers have asked for more, or have cancelled. */
  private final Queue<Upload> changed = new ConcurrentLinkedQueue<>();

  private long lastId;
  private long requestBytes;
  private boolean closing;
  private boolean lingering;
  private boolean drained;

  private Calls(RespConnection connection) {
    this.connection = connection;
    this.limits = connection.clients.limits;
  }

  private static RespValue open(Request frame) {
    if (frame.integer(1) < CallFrames.VERSION) {
      throw new RespException("ERR the first version of service calls is " + CallFrames.VERSION);
    }
    RespConnection connection = frame.session().owner;
    if (connection.calls == null) {
      connection.calls = new Calls(connection);
    }
    Limits limits = connection.clients.limits;
    return RespValue.array(
        RespValue.integer(CallFrames.VERSION),
        RespValue.integer(limits.maxCalls()),
        RespValue.integer(limits.maxRequestBytes()));
  }

  private static Calls of(Request frame) {
    Calls calls = frame.session().owner.calls;
    if (calls == null) {
      throw new RespException("ERR send REACTOR.OPEN 1 before " + frame.printable(0));
    }
    return calls;
  }

  @SuppressWarnings("ReferenceEquality") // NO_REPLY is a marker.
  static RespValue replyFrame(Envelope envelope, RespValue reply) {
    return envelope.replyFrame(reply == Request.NO_REPLY ? RespValue.nil() : reply);
  }

  long requestBytes() {
    return requestBytes;
  }

  Stream<RunningCall> running() {
    return running.values().stream();
  }

  /** Tells whether streams may produce. Any thread. */
  boolean hasRoom() {
    return connection.output.waitingBytes() < STREAM_BACKLOG_BYTES;
  }

  /** Has a stream resumed when there is room. Any thread. */
  void onPaused(StreamingCall stream) {
    paused.add(stream);
    connection.wakeAfterIo();
  }

  /** Has a call's last frame written. Any thread. */
  void onEnded(RunningCall call) {
    ended.add(call);
    connection.wakeUnlessReading();
  }

  /** Writes what the calls have ready. */
  void write() {
    for (StreamingCall stream; hasRoom() && (stream = paused.poll()) != null; ) {
      stream.resume();
    }
    connection.writePushes();
    for (RunningCall call; (call = ended.poll()) != null; ) {
      if (running.containsKey(call.envelope.id)) {
        RespValue reply = requireNonNull(call.reply());
        writeEnd(call.envelope, reply, call.lastFrame(reply));
        remove(call);
      }
    }
    for (Upload upload; (upload = changed.poll()) != null; ) {
      writeIfAny(upload.nextFrame());
    }
  }

  /** Tells whether {@link #write} has work that nothing else would wake the loop for. */
  boolean canResume() {
    return !paused.isEmpty() && hasRoom();
  }

  /** Starts no more calls, and tells whether the connection may close now. */
  boolean drain() {
    if (!closing) {
      closing = true;
      connection.write(CallFrames.frame(CallFrames.CLOSING, lastId, RespValue.nil()));
    }
    if (running.isEmpty() && !lingering) {
      lingering = true;
      Runnable close =
          () -> {
            drained = true;
            connection.wake();
          };
      connection.channel.eventLoop().schedule(close, LINGER_MS, TimeUnit.MILLISECONDS);
    }
    return drained;
  }

  /** Cancels every call. */
  void release() {
    List.copyOf(running.values()).forEach(this::remove);
    ended.clear();
    paused.clear();
    changed.clear();
  }

  private RespValue start(Request frame, boolean uploads) {
    long id = frame.integer(1);
    long timeoutMs = frame.integer(2);
    long credit = frame.integer(3);
    long headerCount = frame.integer(4);
    if (id <= lastId || timeoutMs < 0 || credit < CallFrames.SINGLE) {
      throw new RespException("ERR a call needs a new, higher id, and no negative time or credit");
    } else if (headerCount < 0
        || headerCount > CallFrames.MAX_HEADERS
        || CallFrames.CALL_PREFIX_WORDS + 2 * headerCount >= frame.size()) {
      throw new RespException("ERR a call has up to 64 headers, and then a command");
    } else if (closing) {
      // The client knows from CLOSING that this call did not run.
      return Request.NO_REPLY;
    }
    lastId = id;
    long size = frame.sizeBytes();
    int first = CallFrames.CALL_PREFIX_WORDS + 2 * (int) headerCount;
    byte[][] words = frame.words();
    if (running.size() >= limits.maxCalls() || requestBytes + size > limits.maxRequestBytes()) {
      String busy = "BUSY this connection's calls are over maxCalls or maxRequestBytes";
      connection.write(CallFrames.frame(CallFrames.REFUSED, id, RespValue.error(busy)));
      return refusal(id, busy);
    } else if (CallFrames.bytesOf(words, CallFrames.CALL_PREFIX_WORDS, first)
        > CallFrames.MAX_HEADER_BYTES) {
      return refusal(id, "ERR a call's headers are over " + CallFrames.MAX_HEADER_BYTES + " bytes");
    }
    byte[][] command = Arrays.copyOfRange(words, first, words.length);
    Route route = connection.router.route(command, frame.session());
    if (CallFrames.COMMANDS.contains(route.name())) {
      return refusal(id, "ERR a call cannot hold " + route.name());
    }
    Upload upload = uploads ? new Upload(id, this::onChanged) : null;
    Envelope envelope = new Envelope(id, timeoutMs, words, first, upload);
    Request request = new Request(frame.session(), route, command, envelope);
    connection.buffers.moveArguments(frame, request, first);
    connection.session.lastCommand = route.name();
    run(request, envelope, size, credit);
    return Request.NO_REPLY;
  }

  private void run(Request request, Envelope envelope, long size, long credit) {
    Function<Request, ?> stream = credit == CallFrames.SINGLE ? null : request.route.stream();
    RunningCall call =
        stream == null ? null : new StreamingCall(this, envelope, request, size, credit);
    Object result = Exchange.call(stream == null ? request.route.handler() : stream, request);
    if (call == null) {
      if (result instanceof RespValue reply && envelope.upload == null) {
        // Most calls are answered at once, and need nothing kept for them.
        writeEnd(envelope, reply, replyFrame(envelope, reply));
        connection.buffers.release(request);
        return;
      }
      call = new RunningCall(this, envelope, request, size);
    }
    running.put(envelope.id, call);
    requestBytes += size;
    call.start(result);
    write();
  }

  private void onChanged(Upload upload) {
    changed.add(upload);
    connection.wakeUnlessReading();
  }

  private void writeEnd(Envelope envelope, RespValue reply, RespValue frame) {
    writeIfAny(envelope.takeHeadersFrame());
    writeIfAny(envelope.refusalFrame(reply));
    connection.write(frame);
  }

  private void writeIfAny(@Nullable RespValue frame) {
    if (frame != null) {
      connection.write(frame);
    }
  }

  private static RespValue refusal(long id, String message) {
    return CallFrames.frame(CallFrames.REPLY, id, RespValue.error(message));
  }

  /** Takes an element of an upload, or its end. The call may have ended meanwhile. */
  private RespValue receive(Request frame) {
    RunningCall call = running.get(frame.integer(1));
    Upload upload = call == null ? null : call.envelope.upload;
    if (call != null && upload != null) {
      try {
        if (frame.size() == 2) {
          upload.end(true);
        } else if (upload.onElement(frame.arrayOrBuffer(2))) {
          writeIfAny(upload.nextFrame());
        } else {
          call.fail(new RespException("ERR the call sent an element for which it had no credit"));
        }
      } catch (Throwable fatal) {
        // Reactor lets Errors through, and one handler's must not end the connection.
        call.hookOnError(fatal);
      }
    }
    return Request.NO_REPLY;
  }

  private RespValue grant(Request frame) {
    if (running.get(frame.integer(1)) instanceof StreamingCall call) {
      call.grant(frame.integer(2));
    }
    return Request.NO_REPLY;
  }

  private RespValue cancel(Request frame) {
    RunningCall call = running.get(frame.integer(1));
    if (call != null) {
      remove(call);
    }
    return Request.NO_REPLY;
  }

  private void remove(RunningCall call) {
    running.remove(call.envelope.id);
    requestBytes -= call.size;
    connection.runGuarded(call::close);
    Upload upload = call.envelope.upload;
    if (upload != null) {
      connection.runGuarded(() -> upload.end(false));
    }
    if (call instanceof StreamingCall stream) {
      paused.remove(stream);
    }
    connection.buffers.release(call.request);
  }
}
