package io.reactorrdma.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.resp.Request;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The {@linkplain Signature signatures} with which one served method may be called. Thread-safe.
 */
final class Callers {
  /** Each signature takes two. */
  private static final int MAX_REMEMBERED = 128;

  private static final int MAX_ECHO_BYTES = 512;

  private final String command;
  private final ServiceMethod method;
  private final Binding stock;
  private final Binding same;
  private final String fingerprint;

  /** By the header of the calls that they bind. */
  private final Map<String, Binding> others = new ConcurrentHashMap<>();

  Callers(String command, ServiceMethod method) {
    this.command = command;
    this.method = method;
    Signature own = method.signature();
    stock = new Binding(method);
    same = new Binding(method, own, false);
    fingerprint = Signature.fingerprint(own.text());
  }

  /** Returns how a request's words are bound, or throws the error that it must get instead. */
  Binding admit(Request request) {
    String header = request.header(Signature.HEADER);
    if (header == null) {
      return stock;
    }
    Binding known = header.equals(fingerprint) ? same : others.get(header);
    if (known != null) {
      return known;
    } else if (!header.endsWith(Signature.WITH_TEXT)) {
      throw new RespException(Signature.unknown(echo(header)));
    }
    byte[] text = request.bytes(request.size() - 1);
    Signature caller = Signature.parse(text);
    Binding binding = new Binding(method, caller, true);
    if (!binding.differences.isEmpty()) {
      throw new RespException(
          "ERR %s was not run, as its signatures differ: %s. The server has %s"
              .formatted(command, echo(binding.differences.get(0)), method.summary()));
    }
    if (others.size() >= MAX_REMEMBERED) {
      others.clear();
    }
    // Not by the header, or one caller could choose how another's words are read.
    String callers = Signature.fingerprint(text);
    others.put(callers, new Binding(method, caller, false));
    others.put(callers + Signature.WITH_TEXT, binding);
    return binding;
  }

  private static String echo(String peers) {
    return Text.printable(peers.getBytes(UTF_8), MAX_ECHO_BYTES);
  }
}
