package io.reactorrdma.internal;

import java.util.Locale;

/**
 * Makes the names that other processes must agree on. A tool that relocates Reactor rewrites each
 * string constant that begins with "reactor", so none of these may be one.
 */
public final class SharedNames {
  private static final String REACTOR = "Reactor".toLowerCase(Locale.ROOT);

  private SharedNames() {}

  /** Returns "reactor" followed by the rest. */
  public static String reactor(String rest) {
    return REACTOR + rest;
  }
}
