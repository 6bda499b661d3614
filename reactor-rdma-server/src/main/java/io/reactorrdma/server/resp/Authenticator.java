package io.reactorrdma.server.resp;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import reactor.core.publisher.Mono;

/** Decides who may log in, for {@code AUTH} and {@code HELLO}. */
@FunctionalInterface
public interface Authenticator {
  /**
   * Checks a login. Called on an event loop, so it must not block. The connection's later commands
   * wait for the result.
   *
   * @param user the user's name, which is {@code default} if the client gave only a password
   * @return true to accept; false, nothing or an error to refuse
   */
  Mono<Boolean> authenticate(String user, byte[] password);

  /**
   * Accepts the user {@code default} with this password, as Valkey's {@code requirepass} does. The
   * time that a check takes says nothing about the password, not even its length.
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
