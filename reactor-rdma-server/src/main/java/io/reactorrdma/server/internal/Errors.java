package io.reactorrdma.server.internal;

import io.reactorrdma.resp.RespException;

/** The error replies that several commands give, in Valkey's words. */
public final class Errors {
  /** How much of an argument an error repeats. */
  public static final int MAX_ECHO_BYTES = 128;

  private Errors() {}

  public static RespException syntax() {
    return RespException.syntaxError();
  }

  public static RespException notAnInteger() {
    return RespException.notAnInteger();
  }

  public static RespException arity(String command) {
    return RespException.wrongNumberOfArguments(command);
  }
}
