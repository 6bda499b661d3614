package io.reactorrdma.server.resp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.Numbers;
import io.reactorrdma.resp.internal.Text;

/**
 * One command from a client. Its words are numbered as in Valkey: 0 is the command's name, and 1
 * its first argument. It may be kept, and read from any thread; there is nothing to release.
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
  final byte[][] words;

  Request(Session session, Route route, byte[][] words) {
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

  /** Returns the number of words, the command's name included. */
  public int size() {
    return words.length;
  }

  /**
   * Returns a word as the client sent it. The array is not a copy, and the handler may keep it.
   *
   * @throws RespException if the client sent no such word
   */
  public byte[] bytes(int index) {
    // Requests share the array that holds their name.
    return index == 0 ? words[0].clone() : word(index);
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
    return index < words.length && Text.equalsIgnoreCase(words[index], keyword);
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

  private byte[] word(int index) {
    if (index >= words.length) {
      throw RespException.wrongNumberOfArguments(name());
    }
    return words[index];
  }
}
