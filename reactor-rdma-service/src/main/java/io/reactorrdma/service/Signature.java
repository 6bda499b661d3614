package io.reactorrdma.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.service.internal.form.Shape;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The names and shapes of a method's parameters, and the shape of its result. Immutable.
 *
 * <p>A typed call has the fingerprint of its signature in the header {@link #HEADER}. A server that
 * does not know the fingerprint runs nothing and answers {@link #unknown}, and the client sends the
 * call again with the signature's text. The text has a line for each part of each shape:
 *
 * <pre>
 * =Quote              the result
 * (tab)cents=Long     a part of it
 * (draft              a parameter, with no name if the compiler kept none
 * =Quote
 * [note               a last parameter that may take no word
 * =String
 * </pre>
 */
record Signature(List<Parameter> parameters, Shape result) {
  record Parameter(String name, boolean optional, Shape shape) {}

  static final String HEADER = "sig";

  private static final int FINGERPRINT_BYTES = 12;
  private static final int MAX_TEXT_CHARS = 256 * 1024;

  /** Tells a text from a fingerprint, which is one line. */
  static boolean isText(String header) {
    return header.indexOf('\n') >= 0;
  }

  static String fingerprint(String text) {
    try {
      byte[] hash = MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
      return Base64.getUrlEncoder().encodeToString(Arrays.copyOf(hash, FINGERPRINT_BYTES));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM has SHA-256", e);
    }
  }

  /** Returns the error that asks for the text behind a fingerprint. */
  static String unknown(String fingerprint) {
    return "SIGNATURE send the call again with the text of " + fingerprint;
  }

  String text() {
    StringBuilder text = new StringBuilder();
    append(result, text);
    for (Parameter parameter : parameters) {
      text.append(parameter.optional ? '[' : '(').append(parameter.name).append('\n');
      append(parameter.shape, text);
    }
    return text.toString();
  }

  private static void append(Shape shape, StringBuilder text) {
    shape.kinds().forEach((path, kind) -> text.append(path).append('=').append(kind).append('\n'));
  }

  /** Reads a peer's text, or throws the error to reply with. */
  static Signature parse(String text) {
    if (text.length() > MAX_TEXT_CHARS) {
      throw new RespException("ERR a signature has at most " + MAX_TEXT_CHARS + " characters");
    }
    Map<String, String> kinds = new LinkedHashMap<>();
    Signature signature = new Signature(new ArrayList<>(), new Shape(kinds));
    for (String line : text.lines().toList()) {
      int split = line.lastIndexOf('=');
      if ((line.startsWith("(") || line.startsWith("[")) && kinds.containsKey("")) {
        kinds = new LinkedHashMap<>();
        signature.parameters.add(
            new Parameter(line.substring(1), line.startsWith("["), new Shape(kinds)));
      } else if (split >= 0) {
        kinds.put(line.substring(0, split), line.substring(split + 1));
      } else {
        throw malformed();
      }
    }
    if (!kinds.containsKey("")) {
      throw malformed();
    }
    return signature;
  }

  private static RespException malformed() {
    return new RespException("ERR the call's signature is malformed");
  }

  /**
   * Says how the server's signature, which is this one, differs from a caller's, or returns null if
   * every word reaches the parameter that it was meant for.
   *
   * @param sameNames whether another name means another parameter. If not, a name matters only when
   *     it shows that a parameter has moved
   */
  @Nullable String differenceFrom(Signature caller, boolean sameNames) {
    for (int i = 0; i < Math.max(parameters.size(), caller.parameters.size()); i++) {
      String difference;
      if (i >= parameters.size()) {
        difference =
            caller.parameters.get(i).optional ? null : "the server has no " + caller.label(i);
      } else if (i >= caller.parameters.size()) {
        difference = parameters.get(i).optional ? null : "the caller has no " + label(i);
      } else {
        difference = nameDifference(caller, i, sameNames);
        if (difference == null) {
          difference =
              parameters
                  .get(i)
                  .shape
                  .differenceFrom(caller.parameters.get(i).shape, true, label(i));
        }
      }
      if (difference != null) {
        return difference;
      }
    }
    return result.differenceFrom(caller.result, false, "the result");
  }

  private @Nullable String nameDifference(Signature caller, int index, boolean sameNames) {
    String own = parameters.get(index).name;
    String other = caller.parameters.get(index).name;
    if (own.isEmpty() || other.isEmpty() || own.equals(other)) {
      return null;
    }
    int movedTo = indexOf(other);
    boolean callerHasOwn = caller.indexOf(own) >= 0;
    if (movedTo >= 0 && callerHasOwn) {
      return "%s is number %d at the caller, and number %d at the server"
          .formatted(caller.label(index), index + 1, movedTo + 1);
    } else if (movedTo >= 0) {
      return "the caller has no " + label(index);
    } else if (callerHasOwn) {
      return "the server has no " + caller.label(index);
    }
    return sameNames
        ? "parameter %d is '%s' at the caller, and '%s' at the server"
            .formatted(index + 1, other, own)
        : null;
  }

  private int indexOf(String name) {
    return parameters.stream().map(Parameter::name).toList().indexOf(name);
  }

  private String label(int index) {
    String name = parameters.get(index).name;
    return "parameter " + (name.isEmpty() ? "" + (index + 1) : "'" + name + "'");
  }
}
