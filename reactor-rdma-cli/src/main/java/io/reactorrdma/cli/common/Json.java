package io.reactorrdma.cli.common;

import com.google.gson.GsonBuilder;

/** How commands write JSON. */
public final class Json {
  private Json() {}

  /** Returns the value as indented JSON, without its null fields. */
  public static String of(Object value) {
    return new GsonBuilder().setPrettyPrinting().disableHtmlEscaping().create().toJson(value);
  }
}
