package io.reactorrdma.orders.api;

/** It reaches callers as itself, with its field. */
public final class SoldOutException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int left;

  public SoldOutException(String item, int left) {
    super("There is not enough " + item);
    this.left = left;
  }

  public int left() {
    return left;
  }
}
