package io.reactorrdma.server.resp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.reactorrdma.internal.DeadlineScope;
import io.reactorrdma.internal.Numbers;
import io.reactorrdma.internal.Text;
import io.reactorrdma.metrics.internal.CommandProbe.Operation;
import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.RequestDecoder;
import io.reactorrdma.server.resp.internal.Envelope;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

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

  /** Null for an ordinary command. */
  final @Nullable Envelope envelope;

  /** Null until it is asked for. Interceptors replace it, on the event loop. */
  @Nullable Context context;

  /** The stream that answers it, set before the handler is called. */
  @Nullable StreamingCall stream;

  /**
   * Whether its strings go out in pushes. A thread that misses it only has one more buffer held.
   */
  boolean streamed;

  Request(Session session, Route route, byte[][] words, @Nullable Envelope envelope) {
    this.envelope = envelope;
    this.session = session;
    this.route = route;
    this.words = words;
  }

  /** Returns the request whose handler's publisher has this context, if there is one. */
  public static Optional<Request> from(ContextView context) {
    return context.getOrEmpty(Request.class);
  }

  /**
   * Returns the request whose typed method this thread is running, if that method has no Reactor
   * context, as one that blocks has not.
   */
  public static Optional<Request> current() {
    DeadlineScope scope = DeadlineScope.current();
    return scope == null ? Optional.empty() : from(scope.addTo(Context.empty()));
  }

  /** Returns the route's name in lower case, such as {@code get} or {@code client|setname}. */
  public String name() {
    return route.name();
  }

  /** Returns the connection that sent this. */
  public Session session() {
    return session;
  }

  /** Returns the service that the route was {@linkplain RespHandler.Builder#named named} for. */
  public @Nullable String service() {
    return route.operation().equals(Operation.UNNAMED) ? null : route.operation().service();
  }

  /** Returns the method that the route was {@linkplain RespHandler.Builder#named named} for. */
  public @Nullable String method() {
    return route.operation().equals(Operation.UNNAMED) ? null : route.operation().method();
  }

  /** Tells whether this is a service call, and not an ordinary command. */
  public boolean isServiceCall() {
    return envelope != null;
  }

  /** Returns a header of a service call, or null if it has none of exactly that name. */
  public @Nullable String header(String name) {
    return envelope == null ? null : envelope.header(name);
  }

  /** Returns the headers of a service call, in a map that cannot be changed. */
  public Map<String, String> headers() {
    return envelope == null ? Map.of() : envelope.headers();
  }

  /**
   * Sets a header of a service call's reply, on any thread. It is sent before the next element, the
   * reply or the error. For an ordinary command this does nothing.
   *
   * @throws IllegalArgumentException past 32 headers, or 16 KiB of names and values
   */
  public void replyHeader(String name, String value) {
    if (envelope != null) {
      envelope.replyHeader(name, value);
    }
  }

  /**
   * Returns the handler's Reactor context: this request, its {@link Deadline}, and what
   * interceptors have written. Call it from the handler, on the thread that calls the handler.
   */
  public ContextView context() {
    return context == null ? firstContext() : context;
  }

  /**
   * Returns an error for the handler to throw or signal when it has done nothing, as when it is
   * overloaded. A service call is then tried on another instance, or fails as one that was not
   * sent.
   *
   * @param message the whole text, code first
   */
  public RespException notRun(String message) {
    RespException refusal = new RespException(message);
    if (envelope != null) {
      envelope.markNotRun(refusal);
    }
    return refusal;
  }

  /** Tells whether the caller has elements to send, which an ordinary command never has. */
  public boolean hasUpload() {
    return envelope != null && envelope.upload != null;
  }

  /**
   * Returns the elements that the caller sends, to one subscriber, on the event loop. The caller is
   * asked only for those that have been requested, and cancelling stops it without ending the call.
   *
   * @return the elements, which complete only if the caller has sent all of them. If the call ends
   *     first, they fail with a {@link CancellationException}; and if there is {@linkplain
   *     #hasUpload no upload}, with a {@link RespException}
   */
  public Flux<byte[]> upload() {
    return envelope == null || envelope.upload == null ? noUpload() : envelope.upload.arrays();
  }

  /**
   * Returns the {@link #upload} as buffers, which the subscriber must release. An element of 32 KiB
   * or more is not copied.
   */
  public Flux<ByteBuf> uploadBuffers() {
    return envelope == null || envelope.upload == null ? noUpload() : envelope.upload.buffers();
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
    // With a reference count of its own, a discard hook can tell that the handler has released it.
    return isInBuffer(index)
        ? Unpooled.compositeBuffer(1).addComponent(true, retainedSlice(index))
        : Unpooled.wrappedBuffer(bytes(index));
  }

  private ByteBuf retainedSlice(int index) {
    return buffers().retainedArgument(this, index);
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
    ByteBuf buffer = retainedSlice(index);
    int length = buffer.readableBytes();
    buffer.release();
    return length;
  }

  /**
   * Returns a bulk string of a buffer's readable bytes. As this request's reply, or inside that
   * reply, it is sent with no copy. So is an element of this request's stream that is signalled
   * before the next is made, and only once. Any other element, and a part of a push to this
   * request's client, is copied. Call this on any thread.
   *
   * <p>The server takes over the caller's reference. It releases that when the bytes have been sent
   * or copied, when the handler gives another reply or fails, or when the client leaves. Do not
   * change the bytes until then.
   */
  public RespValue reply(ByteBuf buffer) {
    if (stream != null) {
      return stream.element(buffer);
    } else if (streamed) {
      // Copied now, so that nothing is held for a push that an operator drops.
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

  byte[][] words() {
    return words;
  }

  /** Returns a word as an array, or as a buffer for the caller to release if it is in one. */
  Object arrayOrBuffer(int index) {
    return isInBuffer(index) ? retainedBuffer(index) : word(index);
  }

  /** Returns the context of the subscriber to the outermost interceptor. */
  Context firstContext() {
    return envelope == null || envelope.deadline == null
        ? Context.of(Request.class, this)
        : Context.of(Request.class, this, Deadline.class, envelope.deadline);
  }

  private <T> Flux<T> noUpload() {
    return Flux.error(
        new RespException("ERR '" + name() + "' needs a service call that sends it elements"));
  }

  private RequestBuffers buffers() {
    return session.owner.buffers;
  }

  @SuppressWarnings("ReferenceEquality")
  private boolean isInBuffer(int index) {
    return index < words.length && words[index] == RequestDecoder.IN_BUFFER;
  }

  static byte[] copyAndRelease(ByteBuf buffer) {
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
    return isInBuffer(index) ? copyAndRelease(retainedSlice(index)) : words[index];
  }
}
