package io.reactorrdma.endpoint;

/** A work request that has succeeded. Its local bytes are the caller's again. Immutable. */
public final class Completion {
  private final WorkRequest request;
  private final int length;

  Completion(WorkRequest request, int length) {
    this.request = request;
    this.length = length;
  }

  public WorkRequest request() {
    return request;
  }

  /** Returns how many bytes moved: for a receive, the length of the message. */
  public int length() {
    return length;
  }

  @Override
  public String toString() {
    return request + ": " + length + " moved";
  }
}
