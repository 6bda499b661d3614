package io.reactorrdma.cli;

import com.google.gson.GsonBuilder;

/** How commands write JSON. */
final class Json {
  private Json() {}

  static String of(Object value) {
    return new GsonBuilder().setPrettyPrinting().disableHtmlEscaping().create().toJson(value);
  }
}
