package io.reactorrdma.server.resp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.reactorrdma.internal.Numbers;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.RequestDecoder;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One command from a client. Its words are numbered as in Valkey: 0 is the command's name, and 1
 * its first argument. It may be kept, and read from any thread; there is nothing to release. The
 * one exception is a command that has {@linkplain RespHandler.Builder#bufferArguments its arguments
 * in buffers}.
 *
 * <p>Asking for a word that was not sent throws a {@link RespException}, which the client receives
 * as "wrong number of arguments".
 */
public final class Request {
  /**
   * What a handler returns when its {@linkplain Session#push pushes} are its whole answer, as they
   * are for {@code SUBSCRIBE}. Nothing is sent for it.
   */
  public static final RespValue NO_REPLY = RespValue.push();

  /** How much of an argument an error repeats. */
  static final int MAX_ECHO_BYTES = 128;

  private final Session session;
  final Route route;
  private final byte[][] words;

  /** The headers of a service call, which carry its trace; null for an ordinary command. */
  final @Nullable Map<String, String> headers;

  /**
   * Whether its strings go out in a stream or in pushes. It is set before a stream's handler is
   * called. For pushes it is set later, and a thread that misses that only has one more buffer
   * held.
   */
  boolean streamed;

  Request(Session session, Route route, byte[][] words, @Nullable Map<String, String> headers) {
    this.headers = headers;
    this.session = session;
    this.route = route;
    this.words = words;
  }

  /** Returns the route's name in lower case, such as {@code get} or {@code client|setname}. */
  public String name() {
    return route.name();
  }

  /** Returns the connection that sent this. */
  public Session session() {
    return session;
  }

  /** Returns a header of a service call, or null if it has none of that name. */
  public @Nullable String header(String name) {
    return headers == null ? null : headers.get(name);
  }

  /** Returns the number of words, the command's name included. */
  public int size() {
    return words.length;
  }

  /**
   * Returns a word as the client sent it. The handler may keep the array, which is a copy only if
   * the word is {@linkplain RespHandler.Builder#bufferArguments in a buffer}.
   *
   * @throws RespException if the client sent no such word
   */
  public byte[] bytes(int index) {
    // Requests share the array that holds their name.
    return index == 0 ? words[0].clone() : word(index);
  }

  /**
   * Returns a word as a buffer, which the caller must release, and may keep for as long as it
   * likes. Do not change its bytes. For a large word of a command that has {@linkplain
   * RespHandler.Builder#bufferArguments its arguments in buffers}, it is the memory in which the
   * word arrived. Otherwise it wraps the array of {@link #bytes}.
   *
   * @throws RespException if the client sent no such word
   */
  public ByteBuf retainedBuffer(int index) {
    return isInBuffer(index)
        ? buffers().retainedArgument(this, index)
        : Unpooled.wrappedBuffer(bytes(index));
  }

  /**
   * Returns how many bytes a word has, without copying it.
   *
   * @throws RespException if the client sent no such word
   */
  public int length(int index) {
    if (!isInBuffer(index)) {
      return word(index).length;
    }
    ByteBuf buffer = retainedBuffer(index);
    int length = buffer.readableBytes();
    buffer.release();
    return length;
  }

  /**
   * Returns a bulk string of a buffer's readable bytes. As this request's reply, or inside that
   * reply, it is sent with no copy. It may also be an element of this request's stream, or part of
   * a push to this request's client, and is then copied. Call this on any thread.
   *
   * <p>The server takes over the caller's reference. It releases that when the bytes have been sent
   * or copied, when the handler gives another reply or fails, or when the client leaves. Do not
   * change the bytes until then.
   */
  public RespValue reply(ByteBuf buffer) {
    if (streamed) {
      // Copied now, so that nothing is held for an element that an operator drops.
      return RespValue.bulk(copyAndRelease(buffer));
    }
    RespValue.BulkString view = RespValue.BulkString.viewOf(buffer);
    if (buffers().addReply(this, view, buffer)) {
      session.owner.releaseIfAnswered(this);
      return view;
    }
    buffer.release();
    return RespValue.nil();
  }

  /**
   * Returns a word read as UTF-8, in which malformed bytes become U+FFFD.
   *
   * @throws RespException if the client sent no such word
   */
  public String string(int index) {
    return new String(word(index), UTF_8);
  }

  /**
   * Returns a word read as a signed 64-bit decimal integer, as strictly as Valkey reads one.
   *
   * @throws RespException {@link RespException#notAnInteger} if it is not one, or another if the
   *     client sent no such word
   */
  public long integer(int index) {
    try {
      return Numbers.parseLong(word(index));
    } catch (NumberFormatException e) {
      throw RespException.notAnInteger();
    }
  }

  /** Tells whether a word was sent and is this ASCII keyword, in any case. */
  public boolean is(int index, String keyword) {
    return index < words.length
        && !isInBuffer(index)
        && Text.equalsIgnoreCase(words[index], keyword);
  }

  /**
   * Returns the first 128 bytes of a word, with control characters as spaces, so that it is fit for
   * an error message or a log.
   *
   * @throws RespException if the client sent no such word
   */
  public String printable(int index) {
    return Text.printable(word(index), MAX_ECHO_BYTES);
  }

  /** Names the command but not its arguments, which may be secret. */
  @Override
  public String toString() {
    return name() + " from client " + session.id();
  }

  /** Returns about how much memory the words take. */
  long sizeBytes() {
    return RequestDecoder.sizeOf(words) + buffers().argumentBytes(this);
  }

  byte[][] wordsFrom(int first) {
    return Arrays.copyOfRange(words, first, words.length);
  }

  private RequestBuffers buffers() {
    return session.owner.buffers;
  }

  @SuppressWarnings("ReferenceEquality")
  private boolean isInBuffer(int index) {
    return index < words.length && words[index] == RequestDecoder.IN_BUFFER;
  }

  private static byte[] copyAndRelease(ByteBuf buffer) {
    try {
      return ByteBufUtil.getBytes(buffer);
    } finally {
      buffer.release();
    }
  }

  private byte[] word(int index) {
    if (index >= words.length) {
      throw RespException.wrongNumberOfArguments(name());
    }
    return isInBuffer(index) ? copyAndRelease(retainedBuffer(index)) : words[index];
  }
}
