package io.reactorrdma.server.internal;

import io.reactorrdma.resp.RespException;

/** The error replies that several commands give, in Valkey's words. */
public final class Errors {
  /** How much of an argument an error repeats. */
  public static final int MAX_ECHO_BYTES = 128;

  private Errors() {}

  public static RespException syntax() {
    return new RespException("ERR syntax error");
  }

  public static RespException notAnInteger() {
    return new RespException("ERR value is not an integer or out of range");
  }

  public static RespException arity(String command) {
    return new RespException("ERR wrong number of arguments for '" + command + "' command");
  }
}
