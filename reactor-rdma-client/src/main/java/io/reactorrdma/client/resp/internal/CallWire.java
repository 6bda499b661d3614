package io.reactorrdma.client.resp.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import io.reactorrdma.resp.internal.RequestDecoder;
import io.reactorrdma.resp.internal.RespEncoder;
import java.util.List;

/** What a server has agreed to, and the client's {@link CallFrames} as words. Immutable. */
public record CallWire(long maxCalls, long maxBytes) {
  private static final byte[] CALL = CallFrames.CALL.getBytes(UTF_8);
  private static final byte[] MORE = CallFrames.MORE.getBytes(UTF_8);
  private static final byte[] CANCEL = CallFrames.CANCEL.getBytes(UTF_8);
  private static final byte[] UPLOAD = CallFrames.UPLOAD.getBytes(UTF_8);
  private static final byte[] NEXT = CallFrames.UPLOAD_NEXT.getBytes(UTF_8);
  private static final byte[] DONE = CallFrames.UPLOAD_DONE.getBytes(UTF_8);

  /** The most that a server counts for a frame's name and numbers, of up to 20 bytes each. */
  private static final int PREFIX_BYTES =
      CallFrames.CALL_PREFIX_WORDS * (RequestDecoder.WORD_OVERHEAD + 20);

  /** Reads the reply to {@link CallFrames#OPEN}. */
  public static CallWire agreed(RespValue reply) {
    List<RespValue> terms = reply.plain() instanceof RespValue.Array ? reply.asList() : List.of();
    if (terms.size() < 3 || terms.get(0).asLong() != CallFrames.VERSION) {
      throw new RespProtocolException("the server's answer to REACTOR.OPEN is not of version 1");
    }
    return new CallWire(terms.get(1).asLong(), terms.get(2).asLong());
  }

  /** Returns no less than what the server counts against its limit for a call. */
  public static long sizeOfCall(byte[][] headers, byte[][] words) {
    return PREFIX_BYTES + RequestDecoder.sizeOf(headers) + RequestDecoder.sizeOf(words);
  }

  /** Returns no less than what the server counts against its limit for an upload's element. */
  static long sizeOfElement(Object element) {
    return PREFIX_BYTES + (long) Upload.sizeOf(element);
  }

  /** Writes a call's frame up to its command, which has {@code wordCount} words. */
  public static void startCall(
      RespEncoder encoder,
      boolean uploads,
      long id,
      long leftMs,
      long credit,
      byte[][] headers,
      int wordCount) {
    encoder.startCommand(CallFrames.CALL_PREFIX_WORDS + headers.length + wordCount);
    encoder.writeWord(uploads ? UPLOAD : CALL);
    encoder.writeWord(id);
    encoder.writeWord(leftMs);
    encoder.writeWord(credit);
    encoder.writeWord(headers.length / 2);
    encoder.writeWords(headers);
  }

  /** Writes an element or {@link Upload#END}, and releases nothing. */
  static void writeUploaded(RespEncoder encoder, long id, Object element) {
    boolean end = Upload.END.equals(element);
    encoder.startCommand(end ? 2 : 3);
    encoder.writeWord(end ? DONE : NEXT);
    encoder.writeWord(id);
    if (element instanceof ByteBuf buffer) {
      encoder.writeWord(buffer);
    } else if (!end) {
      encoder.writeWord((byte[]) element);
    }
  }

  public static byte[][] more(long id, long credit) {
    return new byte[][] {MORE, number(id), number(credit)};
  }

  public static byte[][] cancel(long id) {
    return new byte[][] {CANCEL, number(id)};
  }

  /** Returns a command that a living server answers, and that changes nothing. */
  public static byte[][] probe() {
    return Commands.words(CallFrames.OPEN, CallFrames.VERSION);
  }

  private static byte[] number(long value) {
    return Long.toString(value).getBytes(UTF_8);
  }
}
