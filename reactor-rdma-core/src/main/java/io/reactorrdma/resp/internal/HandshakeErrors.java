package io.reactorrdma.resp.internal;

import io.reactorrdma.resp.RespException;
import java.util.Set;

/**
 * The error replies that decide how a client goes on with a new connection. The server writes them
 * and the client reads them, and both do so here, since RESP carries nothing but their text.
 */
public final class HandshakeErrors {
  /** Valkey's reply to a client beyond {@code maxclients}. */
  public static final String TOO_MANY_CLIENTS = "ERR max number of clients reached";

  /** The reply to a client that arrives during a graceful stop. */
  public static final String SHUTTING_DOWN = "ERR server is shutting down";

  /** Valkey's reply to {@code HELLO} with a version that it does not speak. */
  public static final String NO_PROTOCOL = "NOPROTO unsupported protocol version";

  /** How Valkey's reply to an unknown command begins. */
  public static final String UNKNOWN_COMMAND = "ERR unknown command";

  /** In cluster mode, Valkey ends {@link #TOO_MANY_CLIENTS} in other words. */
  private static final String TOO_MANY_CLIENTS_PREFIX = TOO_MANY_CLIENTS.replace(" reached", "");

  private static final Set<String> TEMPORARY_CODES = Set.of("LOADING", "BUSY", "TRYAGAIN");

  private HandshakeErrors() {}

  /** Tells whether the server may accept the same handshake later. */
  public static boolean isTemporary(RespException refusal) {
    return TEMPORARY_CODES.contains(refusal.code())
        || refusal.getMessage().startsWith(TOO_MANY_CLIENTS_PREFIX)
        || refusal.getMessage().startsWith(SHUTTING_DOWN);
  }

  /** Tells whether this reply to {@code HELLO} means that the client should go on in RESP2. */
  public static boolean meansResp2Only(RespException refusal) {
    return refusal.code().equals("NOPROTO") || refusal.getMessage().startsWith(UNKNOWN_COMMAND);
  }
}
