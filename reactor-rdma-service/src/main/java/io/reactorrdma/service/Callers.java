package io.reactorrdma.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.resp.Request;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The {@linkplain Signature signatures} with which one served method may be called. Thread-safe.
 */
final class Callers {
  private static final int MAX_REMEMBERED = 64;
  private static final int MAX_ECHO_BYTES = 512;

  private final String command;
  private final ServiceMethod method;
  private final Signature own;
  private final String fingerprint;

  /** The fingerprints of other signatures that agree with this one. */
  private final Set<String> agreeing = ConcurrentHashMap.newKeySet();

  Callers(String command, ServiceMethod method) {
    this.command = command;
    this.method = method;
    own = method.signature();
    fingerprint = Signature.fingerprint(own.text());
  }

  /** Returns whether a request is a typed call, or throws the error that it must get instead. */
  boolean admit(Request request) {
    String header = request.header(Signature.HEADER);
    if (header == null) {
      return false;
    } else if (header.equals(fingerprint) || agreeing.contains(header)) {
      return true;
    } else if (!Signature.isText(header)) {
      throw new RespException(Signature.unknown(echo(header)));
    }
    String difference = own.differenceFrom(Signature.parse(header), method.shared);
    if (difference != null) {
      throw new RespException(
          "ERR %s was not run, as its signatures differ: %s. The server has %s"
              .formatted(command, echo(difference), method.summary()));
    }
    if (agreeing.size() >= MAX_REMEMBERED) {
      agreeing.clear();
    }
    agreeing.add(Signature.fingerprint(header));
    return true;
  }

  private static String echo(String peers) {
    return Text.printable(peers.getBytes(UTF_8), MAX_ECHO_BYTES);
  }
}
