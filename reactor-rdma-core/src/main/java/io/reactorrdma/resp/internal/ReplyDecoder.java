package io.reactorrdma.resp.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.util.ReferenceCountUtil;
import io.reactorrdma.internal.Numbers;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Reads any RESP2 or RESP3 value, streamed ones included, without recursion. It consumes every byte
 * that it looks at, so the caller keeps no partial input. Owned by one connection's event loop.
 */
public final class ReplyDecoder {
  private static final int MAX_DEPTH = 1024;
  private static final int MAX_LINE_BYTES = 1024 * 1024;

  /** About the heap that a value costs beyond its bytes. */
  private static final int VALUE_OVERHEAD = 48;

  private static final byte[] OK = {'+', 'O', 'K'};
  private static final byte[] FRAME = {'>', '3'};
  private static final byte[] REPLY = ("+" + CallFrames.REPLY.asString()).getBytes(UTF_8);
  private static final byte[] NEXT = ("+" + CallFrames.NEXT.asString()).getBytes(UTF_8);
  private static final int MAX_ID_DIGITS = 18;
  private static final long STREAMED = -2;
  private static final long NULL = -1;

  /** An aggregate that is still short of its {@code size} elements. */
  private record Frame(byte type, long size, List<RespValue> elements) {}

  private final long maxReplyBytes;
  private final BooleanSupplier wantsBuffer;
  private LongPredicate callWantsBuffer = id -> false;
  private final Accumulator line = new Accumulator();
  private final Payload payload = new Payload("invalid CRLF in reply");
  private final Lookahead lookahead = new Lookahead();
  private final ArrayDeque<Frame> open = new ArrayDeque<>();
  private @Nullable ValueSkipper skipper;

  /** The type of the string that is being read, or 0 if a line is next. */
  private byte payloadType;

  private boolean inStreamedString;
  private long replyBytes;

  /** Creates a decoder that refuses a reply which would take over a quarter of the heap. */
  public ReplyDecoder() {
    this(() -> false);
  }

  /**
   * Creates such a decoder, which asks {@code wantsBuffer} when a reply starts that is one large
   * bulk string. If so, it gives that reply as a {@linkplain RespValue.BulkString#viewOf view} of
   * the input, whose buffer the caller releases.
   */
  public ReplyDecoder(BooleanSupplier wantsBuffer) {
    this(Runtime.getRuntime().maxMemory() / 4, wantsBuffer);
  }

  /** Creates a decoder that refuses a reply which would take more heap than this. */
  ReplyDecoder(long maxReplyBytes, BooleanSupplier wantsBuffer) {
    this.maxReplyBytes = maxReplyBytes;
    this.wantsBuffer = wantsBuffer;
  }

  /** Also gives as a view the large value of a call's frame, if this accepts the call's id. */
  public void viewCallValues(LongPredicate wanted) {
    callWantsBuffer = wanted;
  }

  /** Releases the input that an unfinished reply holds. The decoder must not be used again. */
  public void release() {
    ReferenceCountUtil.release(payload.takeBuffer());
  }

  /**
   * Returns the next value, or null once {@code in} is used up.
   *
   * @throws OversizedReply as soon as a reply passes a limit. Later calls skip the rest of it
   * @throws RespProtocolException after which the decoder must not be used again
   */
  public @Nullable RespValue decode(ByteBuf in) {
    if (skipper != null && !skipper.skip(in)) {
      return null;
    }
    skipper = null;
    // Nothing is charged until a reply's first line is whole.
    RespValue whole = replyBytes == 0 && line.length() == 0 ? readShort(in) : null;
    return whole != null ? whole : readInSteps(in);
  }

  /**
   * Returns OK, a small string, or a call's frame with either, if it has all arrived; or null,
   * having consumed nothing.
   */
  private @Nullable RespValue readShort(ByteBuf in) {
    if (maxReplyBytes < 4 * VALUE_OVERHEAD + Lookahead.CAPACITY) {
      return null;
    }
    lookahead.load(in);
    RespValue value = lookahead.skipLine(FRAME) ? shortFrame() : shortValue();
    if (value != null) {
      in.skipBytes(lookahead.position());
    }
    return value;
  }

  private @Nullable RespValue shortValue() {
    int length = lookahead.header('$');
    if (length > 0) {
      return lookahead.hasPayload(length) ? RespValue.bulk(lookahead.payload(length)) : null;
    }
    return lookahead.skipLine(OK) ? RespValue.ok() : null;
  }

  private @Nullable RespValue shortFrame() {
    RespValue kind =
        lookahead.skipLine(REPLY)
            ? CallFrames.REPLY
            : lookahead.skipLine(NEXT) ? CallFrames.NEXT : null;
    long id = kind == null ? 0 : lookahead.number(':', MAX_ID_DIGITS);
    RespValue value = id == 0 ? null : shortValue();
    return kind == null || value == null ? null : CallFrames.frame(kind, id, value);
  }

  private @Nullable RespValue readInSteps(ByteBuf in) {
    while (in.isReadable()) {
      RespValue value = payloadType == 0 ? readLine(in) : readPayload(in);
      while (value != null && !open.isEmpty()) {
        Frame parent = open.getLast();
        parent.elements.add(value);
        value = parent.elements.size() == parent.size ? close(open.removeLast()) : null;
      }
      if (value != null) {
        replyBytes = 0;
        return value;
      }
    }
    return null;
  }

  private @Nullable RespValue readLine(ByteBuf in) {
    if (!line.readUntil(in, '\n', MAX_LINE_BYTES)) {
      if (line.length() > MAX_LINE_BYTES) {
        check("+-(".indexOf(line.array()[0]) >= 0, "a line of the reply is over 1 MiB long");
        throw skipRest("a line of the reply is over 1 MiB long", false);
      }
      return null;
    }
    check(line.length() >= 2 && line.array()[line.length() - 1] == '\r', "invalid CRLF in reply");
    charge(VALUE_OVERHEAD + line.length());
    byte type = line.array()[0];
    check(inStreamedString == (type == ';'), "a chunk is missing from or outside its string");
    try {
      return parseLine(type);
    } catch (NumberFormatException e) {
      throw new RespProtocolException("invalid number after '" + (char) type + "'");
    } finally {
      line.clear();
    }
  }

  private @Nullable RespValue parseLine(byte type) {
    return switch (type) {
      case '+' -> lineIs("+OK\r") ? RespValue.ok() : RespValue.simple(text());
      case '-' -> RespValue.error(text());
      case ':' -> RespValue.integer(integer());
      case ',' -> new RespValue.Real(Numbers.parseDouble(text()));
      case '(' -> new RespValue.BigNumber(text());
      case '#' -> {
        check(lineIs("#t\r") || lineIs("#f\r"), "a boolean is neither t nor f");
        yield new RespValue.Bool(line.array()[1] == 't');
      }
      case '_' -> {
        check(line.length() == 2, "text after a null");
        yield RespValue.nil();
      }
      case '$', '!', '=', ';' -> startPayload(type, size());
      case '*', '~', '>', '%', '|' -> startAggregate(type, size());
      case '.' -> {
        check(line.length() == 2 && !open.isEmpty(), "an end marker outside an aggregate");
        check(open.getLast().size == STREAMED, "an end marker in an aggregate of known size");
        yield close(open.removeLast());
      }
      default ->
          throw new RespProtocolException(
              "a reply starts with " + Text.quote(new byte[] {type}) + "; is this a RESP server?");
    };
  }

  private boolean lineIs(String expected) {
    boolean same = line.length() == expected.length();
    for (int i = 0; same && i < expected.length(); i++) {
      same = line.array()[i] == expected.charAt(i);
    }
    return same;
  }

  private String text() {
    return new String(line.array(), 1, line.length() - 2, UTF_8);
  }

  private long integer() {
    boolean plus = line.array()[1] == '+' && line.array()[2] != '-';
    return Numbers.parseLong(line.array(), plus ? 2 : 1, line.length() - 1);
  }

  private long size() {
    if (line.length() == 3 && line.array()[1] == '?') {
      return STREAMED;
    }
    long size = Numbers.parseLong(line.array(), 1, line.length() - 1);
    check(size >= NULL && size <= 0xffffffffL, "invalid length in reply");
    return size;
  }

  private @Nullable RespValue startPayload(byte type, long length) {
    if (length < 0) {
      check(type == '$', "invalid length in reply");
      inStreamedString = length == STREAMED;
      return inStreamedString ? null : RespValue.nil();
    } else if (type == ';' && length == 0) {
      inStreamedString = false;
      return RespValue.bulk(payload.bytes.take());
    }
    if (payload.bytes.length() + length > Payload.MAX_BYTES) {
      throw skipRest("a string of over 2 GiB", true);
    }
    charge(length);
    payloadType = type;
    boolean large = length >= SlicedPayload.MIN_BYTES && type == '$';
    payload.start((int) length, inStreamedString, large && isWantedAsBuffer());
    return null;
  }

  /** Only a value's last string is a view, so that no failure can come before its owner has it. */
  private boolean isWantedAsBuffer() {
    if (open.isEmpty()) {
      return wantsBuffer.getAsBoolean();
    }
    Frame frame = open.getLast();
    List<RespValue> head = frame.elements;
    return open.size() == 1
        && (frame.type == '>' || frame.type == '*')
        && frame.size == 3
        && head.size() == 2
        && (head.get(0).equals(CallFrames.REPLY) || head.get(0).equals(CallFrames.NEXT))
        && head.get(1) instanceof RespValue.Int id
        && callWantsBuffer.test(id.value());
  }

  private @Nullable RespValue readPayload(ByteBuf in) {
    if (!payload.fill(in)) {
      return null;
    }
    byte type = payloadType;
    payloadType = 0;
    ByteBuf buffer = payload.takeBuffer();
    return switch (type) {
      case '$' ->
          buffer == null
              ? RespValue.bulk(payload.bytes.take())
              : RespValue.BulkString.viewOf(buffer);
      case '!' -> new RespValue.BulkError(new String(payload.bytes.take(), UTF_8));
      case '=' -> verbatim(payload.bytes.take());
      default -> null;
    };
  }

  private static RespValue verbatim(byte[] bytes) {
    check(
        bytes.length >= 4 && bytes[3] == ':' && (bytes[0] | bytes[1] | bytes[2]) >= 0,
        "a verbatim string has no format");
    return new RespValue.Verbatim(
        new String(bytes, 0, 3, ISO_8859_1),
        new RespValue.BulkString(Arrays.copyOfRange(bytes, 4, bytes.length)));
  }

  private @Nullable RespValue startAggregate(byte type, long count) {
    if (count == NULL) {
      check(type == '*', "invalid length in reply");
      return RespValue.nil();
    }
    check(count != STREAMED || (type != '|' && type != '>'), "invalid length in reply");
    // The value that attributes describe is read as their last element.
    long size = type == '|' ? 2 * count + 1 : type == '%' && count > 0 ? 2 * count : count;
    Frame frame = new Frame(type, size, new ArrayList<>());
    if (size == 0) {
      return close(frame);
    }
    if (open.size() >= MAX_DEPTH) {
      throw skipRest("a reply is nested over " + MAX_DEPTH + " deep", true);
    }
    open.addLast(frame);
    return null;
  }

  private static RespValue close(Frame frame) {
    List<RespValue> elements = frame.elements;
    int last = elements.size() - 1;
    return switch (frame.type) {
      case '~' -> new RespValue.SetValue(elements);
      case '>' -> new RespValue.Push(elements);
      case '%' -> pairs(elements);
      case '|' -> new RespValue.Attributed(pairs(elements.subList(0, last)), elements.get(last));
      default -> new RespValue.Array(elements);
    };
  }

  private static RespValue.MapValue pairs(List<RespValue> flat) {
    check(flat.size() % 2 == 0, "a map ends after a key");
    List<Map.Entry<RespValue, RespValue>> entries = new ArrayList<>(flat.size() / 2);
    for (int i = 0; i < flat.size(); i += 2) {
      entries.add(Map.entry(flat.get(i), flat.get(i + 1)));
    }
    return new RespValue.MapValue(entries);
  }

  private void charge(long bytes) {
    replyBytes += bytes;
    if (replyBytes > maxReplyBytes) {
      throw skipRest(
          "a reply is larger than the limit of "
              + maxReplyBytes
              + " bytes; ask for less at once, or give this JVM more heap",
          true);
    }
  }

  /**
   * Gives up on the reply at its current line, which has had no effect yet.
   *
   * @param lineEnded whether the line's LF has been read
   */
  private OversizedReply skipRest(String problem, boolean lineEnded) {
    RespValue head = head(problem);
    ValueSkipper rest = new ValueSkipper();
    for (Frame frame : open) {
      if (frame.size == STREAMED) {
        rest.enterStreamed();
      } else {
        rest.enter(frame.size - frame.elements.size());
      }
    }
    rest.skip(Unpooled.wrappedBuffer(line.array(), 0, line.length()));
    boolean ended = lineEnded && rest.skip(Unpooled.wrappedBuffer(new byte[] {'\n'}));
    skipper = ended ? null : rest;
    open.clear();
    line.clear();
    payload.bytes.clear();
    inStreamedString = false;
    replyBytes = 0;
    return new OversizedReply(problem, head);
  }

  private RespValue head(String problem) {
    for (Frame frame : open) {
      if (frame.type != '|') {
        List<RespValue> first = frame.elements.stream().limit(2).toList();
        return frame.type == '>' || frame.type == '*'
            ? close(new Frame(frame.type, first.size(), first))
            : RespValue.nil();
      }
      // Until the attributes end, nothing tells whether they describe a reply or a push.
      check(frame.elements.size() == frame.size - 1, problem);
    }
    return RespValue.nil();
  }

  private static void check(boolean condition, String problem) {
    if (!condition) {
      throw new RespProtocolException(problem);
    }
  }
}
