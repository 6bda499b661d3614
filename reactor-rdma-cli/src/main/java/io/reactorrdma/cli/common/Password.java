package io.reactorrdma.cli.common;

import org.jspecify.annotations.Nullable;

/** Finds the password in an option or in the environment. */
public final class Password {
  /** The environment variable that holds the password when no option gives one. */
  public static final String VARIABLE = "REACTOR_RDMA_PASSWORD";

  /** The end of the help of an option that takes a password. */
  public static final String HINT = VARIABLE + " sets it too, out of sight of other users.";

  private Password() {}

  /** Returns the option's password, or else the environment's, or null. Empty means none. */
  public static @Nullable String from(@Nullable String option) {
    String password = option != null ? option : System.getenv(VARIABLE);
    if (password == null || password.isEmpty()) {
      return null;
    }
    Usage.require(
        ArgumentBytes.isText(password),
        "The password cannot be read as text; use UTF-8, and set LC_ALL=C.UTF-8");
    return password;
  }
}
