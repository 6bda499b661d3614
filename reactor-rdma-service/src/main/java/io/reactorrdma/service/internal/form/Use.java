package io.reactorrdma.service.internal.form;

/** What one end must be able to do with the values of a type. */
public enum Use {
  /** An argument of a method that only stock clients may ever call. */
  READ,
  /** The result of such a method. */
  WRITE,
  /** A type in an interface: what one end writes, the other must read as an equal value. */
  BOTH;

  public boolean reads() {
    return this != WRITE;
  }

  public boolean writes() {
    return this != READ;
  }
}
