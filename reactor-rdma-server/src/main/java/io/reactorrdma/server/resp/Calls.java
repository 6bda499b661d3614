package io.reactorrdma.server.resp;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import io.reactorrdma.server.resp.internal.Limits;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The service calls of one connection, which run side by side and end in any order; see {@link
 * CallFrames}. Owned by the connection's event loop, except where a method says otherwise.
 */
final class Calls {
  /** The client's frames. */
  static final CommandSet COMMANDS =
      builder ->
          builder
              .immediate(CallFrames.OPEN, -2, Calls::open)
              .immediate(
                  CallFrames.CALL,
                  -CallFrames.CALL_PREFIX_WORDS - 1,
                  frame -> of(frame).start(frame))
              .immediate(CallFrames.MORE, 3, frame -> of(frame).grant(frame))
              .immediate(CallFrames.CANCEL, 2, frame -> of(frame).cancel(frame));

  /** Streams pause while this much output waits, which bounds what a reply queues behind. */
  static final int STREAM_BACKLOG_BYTES = 256 * 1024;

  /** How long a stopping server waits for the client to close first, so that no reset is sent. */
  private static final long LINGER_MS = 1000;

  final RespConnection connection;

  private final Limits limits;
  // In Netty's map consecutive ids are neighbours, and each removal searches them all.
  private final Map<Long, RunningCall> running = new HashMap<>();

  // A call is in each of these at most once.
  private final Queue<RunningCall> ended = new ConcurrentLinkedQueue<>();
  private final Queue<StreamingCall> paused = new ConcurrentLinkedQueue<>();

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
      if (running.containsKey(call.id)) {
        connection.write(call.lastFrame(requireNonNull(call.reply())));
        remove(call);
      }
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
  }

  private RespValue start(Request frame) {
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
    if (running.size() >= limits.maxCalls() || requestBytes + size > limits.maxRequestBytes()) {
      return refusal(id, "BUSY this connection's calls are over maxCalls or maxRequestBytes");
    }
    Request request = unwrap(frame, (int) headerCount);
    if (CallFrames.COMMANDS.contains(request.name())) {
      return refusal(id, "ERR a call cannot hold " + request.name());
    }
    connection.session.lastCommand = request.name();
    Function<Request, ?> stream = credit == CallFrames.SINGLE ? null : request.route.stream();
    RunningCall call =
        stream == null
            ? new RunningCall(this, id, timeoutMs, request, size)
            : new StreamingCall(this, id, timeoutMs, request, size, credit);
    running.put(id, call);
    requestBytes += size;
    call.start(stream == null ? request.route.handler() : stream);
    write();
    return Request.NO_REPLY;
  }

  private Request unwrap(Request frame, int headerCount) {
    int first = CallFrames.CALL_PREFIX_WORDS + 2 * headerCount;
    Map<String, String> headers = headers(frame, headerCount);
    byte[][] words = frame.wordsFrom(first);
    Route route = connection.router.route(words, frame.session());
    return new Request(frame.session(), route, words, headers);
  }

  private static Map<String, String> headers(Request frame, int count) {
    int first = CallFrames.CALL_PREFIX_WORDS;
    if (count <= 1) {
      // A typed call that is not traced has one, and needs no hash table.
      return count == 0 ? Map.of() : Map.of(frame.string(first), frame.string(first + 1));
    }
    Map<String, String> headers = new HashMap<>();
    for (int i = first; i < first + 2 * count; i += 2) {
      headers.put(frame.string(i), frame.string(i + 1));
    }
    return headers;
  }

  private static RespValue refusal(long id, String message) {
    return CallFrames.frame(CallFrames.REPLY, id, RespValue.error(message));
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
    running.remove(call.id);
    requestBytes -= call.size;
    connection.runGuarded(call::close);
    if (call instanceof StreamingCall stream) {
      paused.remove(stream);
    }
    connection.buffers.release(call.request);
  }
}
