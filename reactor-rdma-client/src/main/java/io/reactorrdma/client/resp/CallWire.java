package io.reactorrdma.client.resp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.client.resp.internal.Commands;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** What a server has agreed to, and the client's {@link CallFrames} as words. Immutable. */
record CallWire(long maxCalls, long maxBytes) {
  private static final byte[] CALL = CallFrames.CALL.getBytes(UTF_8);
  private static final byte[] MORE = CallFrames.MORE.getBytes(UTF_8);
  private static final byte[] CANCEL = CallFrames.CANCEL.getBytes(UTF_8);
  private static final byte[] SINGLE = number(CallFrames.SINGLE);

  /** Reads the reply to {@link CallFrames#OPEN}. */
  static CallWire agreed(RespValue reply) {
    List<RespValue> terms = reply.plain() instanceof RespValue.Array ? reply.asList() : List.of();
    if (terms.size() < 3 || terms.get(0).asLong() != CallFrames.VERSION) {
      throw new RespProtocolException("the server's answer to REACTOR.OPEN is not of version 1");
    }
    return new CallWire(terms.get(1).asLong(), terms.get(2).asLong());
  }

  static byte[][] call(ServiceCall call, long id, long leftNs) {
    byte[][] words = call.words();
    int first = CallFrames.CALL_PREFIX_WORDS + 2 * call.headers.size();
    byte[][] frame = new byte[first + words.length][];
    frame[0] = CALL;
    frame[1] = number(id);
    // Rounded up, since 0 would mean no deadline.
    frame[2] = number(call.hasDeadline() ? TimeUnit.NANOSECONDS.toMillis(leftNs) + 1 : 0);
    frame[3] = call.elements == null ? SINGLE : number(call.elements.credit);
    frame[4] = number(call.headers.size());
    int next = CallFrames.CALL_PREFIX_WORDS;
    for (Map.Entry<String, String> header : call.headers.entrySet()) {
      frame[next++] = header.getKey().getBytes(UTF_8);
      frame[next++] = header.getValue().getBytes(UTF_8);
    }
    System.arraycopy(words, 0, frame, first, words.length);
    return frame;
  }

  static byte[][] more(long id, long credit) {
    return new byte[][] {MORE, number(id), number(credit)};
  }

  static byte[][] cancel(long id) {
    return new byte[][] {CANCEL, number(id)};
  }

  /** Returns a command that a living server answers, and that changes nothing. */
  static byte[][] probe() {
    return Commands.words(CallFrames.OPEN, CallFrames.VERSION);
  }

  private static byte[] number(long value) {
    return Long.toString(value).getBytes(UTF_8);
  }
}
