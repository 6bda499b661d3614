package io.reactorrdma.resp;

/** The peer sent bytes that are not RESP, or that pass a limit. The connection cannot go on. */
public final class RespProtocolException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Creates an exception whose message is {@code "Protocol error: "} and then the problem. */
  public RespProtocolException(String problem) {
    super("Protocol error: " + problem);
  }
}
