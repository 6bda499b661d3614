package io.reactorrdma.cli.client;

/** Checks that options fit together. */
final class Usage {
  private Usage() {}

  static void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new IllegalArgumentException(otherwise);
    }
  }
}
