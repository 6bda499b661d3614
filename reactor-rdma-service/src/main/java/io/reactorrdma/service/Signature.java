package io.reactorrdma.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.service.Argument.Count;
import io.reactorrdma.service.internal.form.Shape;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The names and shapes of a method's parameters, and the shapes of its upload and its result.
 * Immutable.
 *
 * <p>A typed call has the fingerprint of its signature in the header {@link #HEADER}. A server that
 * does not know the fingerprint runs nothing and answers {@link #unknown}. The client then sends
 * the call again, with {@link #WITH_TEXT} after the fingerprint and the signature's text as a last
 * word. The text has a line for each part of each shape:
 *
 * <pre>
 * =Quote              the result
 * (tab)cents=Long     a part of it
 * (draft              a parameter of one word, with no name if the compiler kept none
 * =Quote
 * [note               a last parameter of one word or none; with * in place of [, of any number
 * =String
 * &lt;                   the elements of the upload
 * =byte[]
 * </pre>
 */
record Signature(List<Parameter> parameters, @Nullable Shape upload, Shape result) {
  /** A parameter that takes words. Its name is empty if it is unknown. */
  record Parameter(String name, Count count, Shape shape) {}

  static final String HEADER = "sig";
  static final String WITH_TEXT = "+";

  private static final String UPLOAD = "<";
  private static final int FINGERPRINT_BYTES = 12;
  private static final int MAX_TEXT_BYTES = 256 * 1024;

  static String fingerprint(byte[] text) {
    try {
      byte[] hash = MessageDigest.getInstance("SHA-256").digest(text);
      return Base64.getUrlEncoder().encodeToString(Arrays.copyOf(hash, FINGERPRINT_BYTES));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM has SHA-256", e);
    }
  }

  /** Returns the error that asks for the text behind a fingerprint. */
  static String unknown(String fingerprint) {
    return "SIGNATURE send the call again with the text of " + fingerprint;
  }

  byte[] text() {
    StringBuilder text = new StringBuilder();
    result.appendTo(text);
    for (Parameter parameter : parameters) {
      text.append(parameter.count.mark).append(parameter.name).append('\n');
      parameter.shape.appendTo(text);
    }
    if (upload != null) {
      upload.appendTo(text.append(UPLOAD).append('\n'));
    }
    return text.toString().getBytes(UTF_8);
  }

  /** Reads a peer's text, or throws the error to reply with. */
  static Signature parse(byte[] text) {
    if (text.length > MAX_TEXT_BYTES) {
      throw new RespException("ERR a signature has at most " + MAX_TEXT_BYTES + " bytes");
    }
    Map<String, String> kinds = new LinkedHashMap<>();
    Shape result = new Shape(kinds);
    Shape upload = null;
    List<Parameter> parameters = new ArrayList<>();
    boolean mayGoOn = true;
    for (String line : new String(text, UTF_8).lines().toList()) {
      Count count =
          Stream.of(Count.values())
              .filter(each -> line.startsWith(each.mark))
              .findAny()
              .orElse(null);
      int split = line.lastIndexOf('=');
      if (count != null || line.equals(UPLOAD)) {
        require(mayGoOn && kinds.containsKey(""));
        kinds = new LinkedHashMap<>();
        mayGoOn = count == Count.ONE;
        if (count == null) {
          upload = new Shape(kinds);
        } else {
          parameters.add(new Parameter(line.substring(1), count, new Shape(kinds)));
        }
      } else {
        require(split >= 0);
        kinds.put(line.substring(0, split), line.substring(split + 1));
      }
    }
    require(kinds.containsKey(""));
    return new Signature(parameters, upload, result);
  }

  private static void require(boolean wellFormed) {
    if (!wellFormed) {
      throw new RespException("ERR the call's signature is malformed");
    }
  }

  boolean hasNames() {
    return parameters.stream().noneMatch(parameter -> parameter.name.isEmpty());
  }

  /** Returns the place of the parameter of a name, or -1. */
  int indexOf(String name) {
    return parameters.stream().map(Parameter::name).toList().indexOf(name);
  }

  /** Returns a parameter as an error names it. */
  String label(int index) {
    String name = parameters.get(index).name;
    return "parameter " + (name.isEmpty() ? "" + (index + 1) : "'" + name + "'");
  }
}
