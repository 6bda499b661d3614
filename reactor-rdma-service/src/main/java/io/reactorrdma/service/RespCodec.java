package io.reactorrdma.service;

import java.io.IOException;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/**
 * Turns a service's arguments and results into bytes and back, for the types that RESP has no form
 * of. It is called on event loops, so it must be thread-safe and must not block.
 *
 * <p>Each type comes from a method's signature, and never from the peer.
 */
public interface RespCodec {
  /**
   * Tells whether this codec takes a type. A codec that takes {@code Quote} need not take {@code
   * List<Quote>}: the list then travels as one value for each element.
   */
  boolean supports(Type type);

  /** Returns the bytes of a value, which is never null. */
  byte[] encode(Object value, Type type) throws IOException;

  /**
   * Returns the value that the bytes stand for.
   *
   * @throws IOException if they are malformed. The peer is told the start of the message
   */
  @Nullable Object decode(byte[] bytes, Type type) throws IOException;
}
