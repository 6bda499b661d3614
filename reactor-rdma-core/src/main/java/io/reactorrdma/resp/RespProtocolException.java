package io.reactorrdma.resp;

/**
 * The peer sent bytes that are not RESP, which ends the connection, or a reply that passes a limit,
 * which fails only its own call.
 */
public final class RespProtocolException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Creates an exception whose message is {@code "Protocol error: "} and then the problem. */
  public RespProtocolException(String problem) {
    super("Protocol error: " + problem);
  }
}
