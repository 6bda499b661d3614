package io.reactorrdma.resp.internal;

import io.netty.buffer.ByteBuf;
import io.netty.util.ReferenceCountUtil;
import io.reactorrdma.internal.Numbers;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespProtocolException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Reads commands as Valkey does, with its limits and its error texts. It consumes every byte that
 * it looks at, so the caller keeps no partial input. Owned by one connection's event loop.
 */
public final class RequestDecoder {
  /** The longest string that RESP allows. */
  public static final int MAX_BULK_BYTES = 512 * 1024 * 1024;

  /** Stands, by its identity, for a word that is in {@link #takeBuffers}. */
  public static final byte[] IN_BUFFER = {};

  /** Stands, by its identity, for a command that is over the limit, and whose rest is skipped. */
  @SuppressWarnings("MutablePublicArray") // Only its identity is used.
  public static final byte[][] TOO_LARGE = {{}};

  private static final int MAX_LINE_BYTES = 64 * 1024;
  private static final int MAX_WORDS_BEFORE_LOGIN = 10;
  private static final int MAX_BULK_BYTES_BEFORE_LOGIN = 16 * 1024;

  /** The heap that a word costs beyond its bytes: an array's header, padding and a reference. */
  public static final int WORD_OVERHEAD = 32;

  /** The most that a short word takes on the wire beyond its bytes. */
  private static final long WORD_FRAMING = 8;

  private static final int MAX_SHORT_WORDS = 16;
  private static final int MAX_SHORT_BYTES = Lookahead.CAPACITY + MAX_SHORT_WORDS * WORD_OVERHEAD;
  private static final int MAX_REUSED_NAME_BYTES = 32;
  private static final short CRLF = '\r' << 8 | '\n';
  private static final long INCOMPLETE = Long.MIN_VALUE;
  private static final byte[][] NO_WORDS = {};

  private enum State {
    START,
    INLINE,
    COUNT,
    LENGTH,
    PAYLOAD
  }

  private final long maxRequestBytes;
  private final Predicate<byte[]> wantsBuffers;
  private final Accumulator line = new Accumulator();
  private final Payload payload = new Payload("invalid CRLF in request");
  private final Lookahead lookahead = new Lookahead();
  private @Nullable Map<Integer, ByteBuf> buffers;
  private @Nullable ValueSkipper skipper;
  private State state = State.START;
  private boolean sawCarriageReturn;
  private byte[][] words = NO_WORDS;
  private int wordsDeclared;
  private int wordsRead;
  private long wordBytes;
  private byte[] lastName = {};

  /** Creates a decoder that refuses a request which would take more heap than this. */
  public RequestDecoder(long maxRequestBytes) {
    this(maxRequestBytes, name -> false);
  }

  /**
   * Creates such a decoder, which leaves a large argument in the input's buffers if {@code
   * wantsBuffers} accepts the name of its command.
   */
  public RequestDecoder(long maxRequestBytes, Predicate<byte[]> wantsBuffers) {
    this.maxRequestBytes = maxRequestBytes;
    this.wantsBuffers = wantsBuffers;
  }

  /** Returns about how much heap {@code words} take. */
  public static long sizeOf(byte[][] words) {
    long size = 0;
    for (byte[] word : words) {
      size += WORD_OVERHEAD + word.length;
    }
    return size;
  }

  /** Returns about how much memory the unfinished request takes. */
  public long retainedBytes() {
    return wordBytes + payload.retainedBytes() + line.length();
  }

  /**
   * Returns the {@link #IN_BUFFER} words of the command just decoded, by index, or null if it has
   * none. The caller releases them.
   */
  public @Nullable Map<Integer, ByteBuf> takeBuffers() {
    Map<Integer, ByteBuf> taken = buffers;
    buffers = null;
    return taken;
  }

  /** Releases the input that an unfinished request holds, which can then not be finished. */
  public void release() {
    ReferenceCountUtil.release(payload.takeBuffer());
    if (buffers != null) {
      buffers.values().forEach(ByteBuf::release);
      buffers = null;
    }
  }

  /**
   * Returns the next command, or null once {@code in} is used up. Consecutive commands may share
   * the array that holds their name.
   *
   * @throws RespProtocolException after which the decoder must not be used again
   */
  public byte @Nullable [][] decode(ByteBuf in, boolean loggedIn) {
    if (skipper != null && !skipper.skip(in)) {
      return null;
    }
    skipper = null;
    byte[][] whole = state == State.START && loggedIn ? readShort(in) : null;
    return whole != null ? whole : readInSteps(in, loggedIn);
  }

  /** Returns a small command that has all arrived, or null, having consumed nothing. */
  private byte @Nullable [][] readShort(ByteBuf in) {
    lookahead.load(in);
    int count = lookahead.header('*');
    if (count == 0 || count > MAX_SHORT_WORDS || maxRequestBytes < MAX_SHORT_BYTES) {
      return null;
    }
    byte[][] command = new byte[count][];
    for (int i = 0; i < count; i++) {
      int length = lookahead.header('$');
      if (length == 0 || !lookahead.hasPayload(length)) {
        return null;
      }
      command[i] = i > 0 ? lookahead.payload(length) : peekName(length);
    }
    in.skipBytes(lookahead.position());
    return command;
  }

  /** A connection mostly repeats its command, so most names need no array of their own. */
  private byte[] peekName(int length) {
    if (length == lastName.length && lookahead.skipLine(lastName)) {
      return lastName;
    }
    lastName = lookahead.payload(length);
    return lastName;
  }

  private byte @Nullable [][] readInSteps(ByteBuf in, boolean loggedIn) {
    while (in.isReadable()) {
      switch (state) {
        case START -> state = in.getByte(in.readerIndex()) == '*' ? State.COUNT : State.INLINE;
        case INLINE -> readInline(in);
        case COUNT -> readCount(in, loggedIn);
        case LENGTH -> readLength(in, loggedIn);
        case PAYLOAD -> readPayload(in);
      }
      if (state == State.START && words.length > 0) {
        byte[][] command = words;
        if (command.length <= MAX_SHORT_WORDS) {
          // A service call with its headers is often a little longer than a command.
          lookahead.expect(wordBytes - (WORD_OVERHEAD - WORD_FRAMING) * command.length);
        }
        words = NO_WORDS;
        wordBytes = 0;
        return command;
      }
    }
    return null;
  }

  private void readInline(ByteBuf in) {
    if (line.readUntil(in, '\n', MAX_LINE_BYTES)) {
      words = InlineCommand.split(line.array(), line.length());
      line.clear();
      state = State.START;
    } else if (line.length() > MAX_LINE_BYTES) {
      throw new RespProtocolException("too big inline request");
    }
  }

  private void readCount(ByteBuf in, boolean loggedIn) {
    long count = readHeader(in, '*');
    if (count == INCOMPLETE) {
      return;
    } else if (count > Integer.MAX_VALUE) {
      throw invalidHeader('*');
    } else if (count > MAX_WORDS_BEFORE_LOGIN && !loggedIn) {
      throw new RespProtocolException("unauthenticated multibulk length");
    } else if (count <= 0) {
      state = State.START;
      return;
    }
    wordsDeclared = (int) count;
    wordsRead = 0;
    words = new byte[Math.min(wordsDeclared, 16)][];
    state = State.LENGTH;
  }

  private void readLength(ByteBuf in, boolean loggedIn) {
    long length = readHeader(in, '$');
    if (length == INCOMPLETE) {
      return;
    } else if (length < 0 || length > MAX_BULK_BYTES) {
      throw invalidHeader('$');
    } else if (length > MAX_BULK_BYTES_BEFORE_LOGIN && !loggedIn) {
      throw new RespProtocolException("unauthenticated bulk length");
    } else if (wordBytes + length > maxRequestBytes) {
      release();
      skipper = ValueSkipper.inArray(wordsDeclared - wordsRead - 1L, length + 2);
      words = TOO_LARGE;
      state = State.START;
      return;
    }
    int size = (int) length;
    boolean inBuffers =
        size >= SlicedPayload.MIN_BYTES
            && wordsRead > 0
            && wantsBuffers.test(CallFrames.commandOf(words, wordsRead));
    int start = in.readerIndex();
    if (inBuffers || in.readableBytes() < size + 2 || in.getShort(start + size) != CRLF) {
      payload.start(size, false, inBuffers);
      state = State.PAYLOAD;
      return;
    } else if (wordsRead == 0 && size <= MAX_REUSED_NAME_BYTES) {
      lookahead.load(in);
      addWord(peekName(size));
    } else {
      byte[] word = new byte[size];
      in.getBytes(start, word);
      addWord(word);
    }
    in.readerIndex(start + size + 2);
  }

  private void readPayload(ByteBuf in) {
    if (payload.fill(in)) {
      ByteBuf buffer = payload.takeBuffer();
      addWord(buffer == null ? payload.bytes.take() : keep(buffer));
    }
  }

  private byte[] keep(ByteBuf word) {
    if (buffers == null) {
      buffers = new HashMap<>();
    }
    buffers.put(wordsRead, word);
    wordBytes += word.readableBytes();
    return IN_BUFFER;
  }

  private void addWord(byte[] word) {
    if (wordsRead == words.length) {
      words = Arrays.copyOf(words, (int) Math.min(wordsDeclared, 2L * wordsRead));
    }
    words[wordsRead++] = word;
    wordBytes += WORD_OVERHEAD + word.length;
    state = wordsRead == wordsDeclared ? State.START : State.LENGTH;
  }

  /** Reads a short, well-formed header where it lies, and leaves all others to the slow path. */
  private long readHeader(ByteBuf in, char marker) {
    int start = in.readerIndex();
    int last = Math.min(in.writerIndex() - 2, start + 9);
    if (line.length() == 0 && !sawCarriageReturn && in.getByte(start) == marker) {
      int value = 0;
      for (int i = start + 1; i <= last; i++) {
        int b = in.getByte(i);
        if (b == '\r' && value > 0 && in.getByte(i + 1) == '\n') {
          in.readerIndex(i + 2);
          return value;
        } else if (b < (value == 0 ? '1' : '0') || b > '9') {
          break;
        }
        value = value * 10 + (b - '0');
      }
    }
    return readHeaderInPieces(in, marker);
  }

  private long readHeaderInPieces(ByteBuf in, char marker) {
    sawCarriageReturn = sawCarriageReturn || line.readUntil(in, '\r', MAX_LINE_BYTES);
    if (line.length() > MAX_LINE_BYTES) {
      throw new RespProtocolException(
          marker == '*' ? "too big mbulk count string" : "too big bulk count string");
    } else if (!sawCarriageReturn || !in.isReadable()) {
      return INCOMPLETE;
    }
    sawCarriageReturn = false;
    if (line.length() == 0 || line.array()[0] != marker) {
      String got = line.length() == 0 ? " " : Text.printable(line.array(), 1);
      throw new RespProtocolException("expected '" + marker + "', got '" + got + "'");
    } else if (in.readByte() != '\n') {
      throw new RespProtocolException("invalid CRLF in request");
    }
    try {
      // All negative numbers mean the same, and the lowest would pass for INCOMPLETE.
      return Math.max(-1, Numbers.parseLong(line.array(), 1, line.length()));
    } catch (NumberFormatException e) {
      throw invalidHeader(marker);
    } finally {
      line.clear();
    }
  }

  private static RespProtocolException invalidHeader(char marker) {
    return new RespProtocolException(
        marker == '*' ? "invalid multibulk length" : "invalid bulk length");
  }
}
