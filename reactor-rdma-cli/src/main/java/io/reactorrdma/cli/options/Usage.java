package io.reactorrdma.cli.options;

/** Checks that options fit together. */
public final class Usage {
  private Usage() {}

  /** Throws an {@link IllegalArgumentException} with that message unless the condition holds. */
  public static void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new IllegalArgumentException(otherwise);
    }
  }
}
