package io.reactorrdma.resp.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.util.concurrent.FastThreadLocal;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.RespVersion;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes values and commands. Small pieces are gathered in a scratch array that is borrowed from
 * the thread until {@link #finish}, so an idle connection holds none. Owned by one event loop.
 */
public final class RespEncoder {
  /** Where the bytes go. */
  public interface Sink {
    /**
     * Takes the first {@code length} bytes.
     *
     * @param lasting whether the array will never change, and so may be kept instead of copied
     */
    void accept(byte[] bytes, int length, boolean lasting);

    /** Takes a buffer's readable bytes. A sink that keeps them retains a slice of its own. */
    default void accept(ByteBuf buffer) {
      accept(ByteBufUtil.getBytes(buffer), buffer.readableBytes(), true);
    }
  }

  /** The longest string that is copied together with its neighbours. */
  public static final int MAX_GATHERED_BYTES = 16 * 1024;

  private static final int SCRATCH_BYTES = 32 * 1024;

  /** A type marker, a sign, 19 digits and a line end. */
  private static final int MAX_HEADER_BYTES = 23;

  private static final byte[] NONE = {};
  private static final FastThreadLocal<byte[]> SPARE =
      new FastThreadLocal<>() {
        @Override
        protected byte[] initialValue() {
          return NONE;
        }
      };

  private final Sink sink;
  private byte[] scratch = NONE;
  private int used;

  /** Creates an encoder that hands its bytes to {@code sink}. */
  public RespEncoder(Sink sink) {
    this.sink = sink;
  }

  /** Writes a command as an array of bulk strings. */
  public void writeCommand(byte[][] words) {
    startCommand(words.length);
    writeWords(words);
  }

  /** Starts a command, whose words the caller then writes. */
  public void startCommand(int wordCount) {
    header('*', wordCount);
  }

  public void writeWords(byte[][] words) {
    for (byte[] word : words) {
      blob('$', word);
    }
  }

  public void writeWord(byte[] word) {
    blob('$', word);
  }

  /** Writes a buffer's readable bytes as a word, and does not release it. */
  public void writeWord(ByteBuf word) {
    bulk(word);
  }

  public void writeWord(long number) {
    int length = number < 0 ? 2 : 1;
    for (long rest = number / 10; rest != 0; rest /= 10) {
      length++;
    }
    header('$', length);
    reserve(MAX_HEADER_BYTES);
    used = digits(scratch, used, number);
    lineEnd();
  }

  /** Writes words, of which each buffer stands for the one at its index. It releases none. */
  public void writeWords(byte[][] words, @Nullable ByteBuf[] buffers) {
    for (int i = 0; i < words.length; i++) {
      ByteBuf buffer = buffers[i];
      if (buffer == null) {
        blob('$', words[i]);
      } else {
        bulk(buffer);
      }
    }
  }

  /** Writes a value, in RESP2 as the nearest type that exists there. */
  public void write(RespValue value, RespVersion version) {
    boolean resp3 = version == RespVersion.RESP3;
    if (value instanceof RespValue.BulkString bulk) {
      ByteBuf buffer = bulk.viewedBuffer();
      if (buffer == null) {
        blob('$', bulk.asBytes());
      } else {
        bulk(buffer);
      }
    } else if (value instanceof RespValue.SimpleString simple) {
      line('+', simple.text());
    } else if (value instanceof RespValue.Int integer) {
      header(':', integer.value());
    } else if (value instanceof RespValue.Null) {
      line(resp3 ? '_' : '$', resp3 ? "" : "-1");
    } else if (value instanceof RespValue.Array array) {
      elements('*', array.elements(), version);
    } else if (value instanceof RespValue.Push push) {
      elements(resp3 ? '>' : '*', push.elements(), version);
    } else if (value instanceof RespValue.SetValue set) {
      elements(resp3 ? '~' : '*', set.elements(), version);
    } else if (value instanceof RespValue.MapValue map) {
      entries(resp3 ? '%' : '*', map, version);
    } else if (value instanceof RespValue.Attributed attributed) {
      if (resp3) {
        entries('|', attributed.attributes(), version);
      }
      write(attributed.value(), version);
    } else if (value instanceof RespValue.SimpleError error) {
      line('-', error.message());
    } else if (resp3) {
      writeResp3Scalar(value);
    } else if (value instanceof RespValue.BulkError error) {
      line('-', error.message());
    } else if (value instanceof RespValue.Bool) {
      header(':', value.asLong());
    } else {
      blob('$', value.asBytes());
    }
  }

  /** Hands all that has been written to the sink. */
  public void finish() {
    spill();
    if (scratch.length > 0) {
      SPARE.set(scratch);
      scratch = NONE;
    }
  }

  private void writeResp3Scalar(RespValue value) {
    if (value instanceof RespValue.Verbatim verbatim) {
      header('=', 4L + verbatim.asBytes().length);
      raw((verbatim.format() + ':').getBytes(UTF_8));
      raw(verbatim.asBytes());
      lineEnd();
    } else if (value instanceof RespValue.Bool bool) {
      line('#', bool.value() ? "t" : "f");
    } else if (value instanceof RespValue.BulkError) {
      blob('!', value.asBytes());
    } else {
      line(value instanceof RespValue.Real ? ',' : '(', value.asString());
    }
  }

  private void elements(char type, List<RespValue> elements, RespVersion version) {
    header(type, elements.size());
    for (int i = 0; i < elements.size(); i++) {
      write(elements.get(i), version);
    }
  }

  private void entries(char type, RespValue.MapValue map, RespVersion version) {
    header(type, (type == '*' ? 2L : 1L) * map.entries().size());
    for (Map.Entry<RespValue, RespValue> entry : map.entries()) {
      write(entry.getKey(), version);
      write(entry.getValue(), version);
    }
  }

  private void blob(char type, byte[] bytes) {
    header(type, bytes.length);
    raw(bytes);
    lineEnd();
  }

  private void bulk(ByteBuf buffer) {
    int length = buffer.readableBytes();
    header('$', length);
    if (length > MAX_GATHERED_BYTES) {
      spill();
      sink.accept(buffer);
    } else {
      reserve(length);
      buffer.getBytes(buffer.readerIndex(), scratch, used, length);
      used += length;
    }
    lineEnd();
  }

  /** A line break in the text would let it pass for further replies, so it becomes a space. */
  private void line(char type, String text) {
    put(type);
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c >= 0x80) {
        raw(text.substring(i).replace('\r', ' ').replace('\n', ' ').getBytes(UTF_8));
        break;
      }
      put(c == '\r' || c == '\n' ? ' ' : c);
    }
    lineEnd();
  }

  private void header(char type, long number) {
    reserve(MAX_HEADER_BYTES);
    byte[] out = scratch;
    int end = used;
    out[end++] = (byte) type;
    if (number < 0 || number >= 100) {
      end = digits(out, end, number);
    } else {
      int small = (int) number;
      if (small >= 10) {
        out[end++] = (byte) ('0' + small / 10);
      }
      out[end++] = (byte) ('0' + small % 10);
    }
    out[end] = '\r';
    out[end + 1] = '\n';
    used = end + 2;
  }

  /** Writes a number at {@code start}, and returns where it ends. */
  private static int digits(byte[] out, int start, long number) {
    int end = start;
    if (number < 0) {
      out[end++] = '-';
    }
    for (long rest = number / 10; rest != 0; rest /= 10) {
      end++;
    }
    int digit = end;
    long rest = number;
    do {
      out[digit--] = (byte) ('0' + Math.abs(rest % 10));
      rest /= 10;
    } while (rest != 0);
    return end + 1;
  }

  private void raw(byte[] bytes) {
    if (bytes.length > MAX_GATHERED_BYTES) {
      spill();
      sink.accept(bytes, bytes.length, true);
    } else {
      reserve(bytes.length);
      System.arraycopy(bytes, 0, scratch, used, bytes.length);
      used += bytes.length;
    }
  }

  private void lineEnd() {
    reserve(2);
    scratch[used] = '\r';
    scratch[used + 1] = '\n';
    used += 2;
  }

  private void put(char c) {
    reserve(1);
    scratch[used++] = (byte) c;
  }

  private void reserve(int bytes) {
    if (scratch.length - used < bytes) {
      makeRoom();
    }
  }

  private void makeRoom() {
    spill();
    if (scratch.length == 0) {
      byte[] spare = SPARE.get();
      SPARE.set(NONE);
      scratch = spare.length > 0 ? spare : new byte[SCRATCH_BYTES];
    }
  }

  private void spill() {
    int length = used;
    if (length > 0) {
      used = 0;
      sink.accept(scratch, length, false);
    }
  }
}
