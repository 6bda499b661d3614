package io.reactorrdma.service.internal.form;

import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How the values of one declared type travel as replies. {@link Forms} chooses it, once, when the
 * application starts. Immutable.
 */
public record Form(Shape shape, Replier replier, Reader<RespValue> reader) {
  /**
   * Gives a value as it travels. A <b>typed</b> peer is one of our own proxies or routes. It must
   * get an equal value, and so is told things that a stock client is spared. A value that would not
   * arrive equal is refused, with an {@link IOException} or an {@link IllegalArgumentException}.
   */
  public interface Writer<T> {
    T write(Object value, boolean typed) throws IOException;
  }

  /** A {@link Writer} of replies, which takes null too. */
  public interface Replier {
    RespValue write(@Nullable Object value, boolean typed) throws IOException;
  }

  /**
   * Gives the value of what a peer sent. It may throw any exception, whose message is the reason.
   */
  public interface Reader<T> {
    @Nullable Object read(T sent, Decoding decoding) throws IOException;
  }

  /** Tells a typed caller that there is not even an empty Optional, as after an empty Mono. */
  private static final RespValue NONE = RespValue.simple("reactor.none");

  /** No result, which is the reply OK. */
  static final Form VOID =
      new Form(Shape.NOTHING, (value, typed) -> RespValue.ok(), (reply, decoding) -> null);

  /** Returns a form in which null is the null reply, which neither function sees. */
  static Form of(Shape shape, Writer<RespValue> writer, Reader<RespValue> reader) {
    return new Form(
        shape,
        (value, typed) -> value == null ? RespValue.nil() : writer.write(value, typed),
        (reply, decoding) ->
            reply.isNil() || NONE.equals(reply) ? null : reader.read(reply, decoding));
  }

  /** Returns the form of a kind of {@link RespValue}, which is its own reply. */
  static Form raw(Class<?> type) {
    return new Form(
        Shape.ANY,
        (value, typed) -> value == null ? RespValue.nil() : (RespValue) value,
        (reply, decoding) -> reply.isNil() && !type.isInstance(reply) ? null : type.cast(reply));
  }

  /** Returns the form of an Optional of this one's type, which is its content or the null reply. */
  Form optional() {
    return new Form(
        shape,
        (value, typed) -> {
          if (value == null) {
            return typed ? NONE : RespValue.nil();
          }
          return replier.write(((Optional<?>) value).orElse(null), typed);
        },
        (reply, decoding) ->
            NONE.equals(reply)
                ? null
                : Optional.ofNullable(reply.isNil() ? null : reader.read(reply, decoding)));
  }
}
