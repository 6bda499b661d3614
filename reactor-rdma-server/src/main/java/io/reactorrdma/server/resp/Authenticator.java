package io.reactorrdma.server.resp;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import reactor.core.publisher.Mono;

/** Decides who may log in, for {@code AUTH} and {@code HELLO}. */
@FunctionalInterface
public interface Authenticator {
  /**
   * Checks a login. It is called on the connection's event loop, so it must not block; the result
   * may be signalled on any thread. The connection's later commands wait for the result, and the
   * Mono is cancelled if the client leaves.
   *
   * @param user the user's name, which is {@code default} if the client gave only a password
   * @param password the bytes that the client sent, which the authenticator may keep
   * @return true to accept, and false or nothing to refuse with {@code WRONGPASS}. An error refuses
   *     too, and is reported as a command handler's error is
   */
  Mono<Boolean> authenticate(String user, byte[] password);

  /**
   * Accepts the user {@code default} with this password, as Valkey's {@code requirepass} does. The
   * time that a check takes says nothing about the password, not even its length.
   *
   * @throws IllegalArgumentException if the password is empty
   */
  static Authenticator password(String password) {
    if (password.isEmpty()) {
      throw new IllegalArgumentException("The password is empty; give one, or set none at all");
    }
    byte[] expected = digest(password.getBytes(UTF_8));
    return (user, given) ->
        Mono.just(MessageDigest.isEqual(expected, digest(given)) && user.equals("default"));
  }

  private static byte[] digest(byte[] bytes) {
    try {
      return MessageDigest.getInstance("SHA-256").digest(bytes);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every Java platform has SHA-256", e);
    }
  }
}
