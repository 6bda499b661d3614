package io.reactorrdma.endpoint;

import java.net.ConnectException;

/** The server's application, or one of its limits, turned a connection request down. */
public final class ConnectionRejectedException extends ConnectException {
  private static final long serialVersionUID = 1L;

  private final byte[] privateData;

  /** Creates an exception that holds a copy of what the server sent. */
  public ConnectionRejectedException(String message, byte[] privateData) {
    super(message);
    this.privateData = privateData.clone();
  }

  /** Returns a copy of what the server sent with its refusal. It may be padded with zeros. */
  public byte[] privateData() {
    return privateData.clone();
  }
}
