package io.reactorrdma.verbs;

/** How a work request ended. Any status but {@link #SUCCESS} ends its connection too. */
public enum CompletionStatus {
  /** The request was carried out. */
  SUCCESS("success"),
  /** A message was longer than the receive that took it. */
  LOCAL_LENGTH_ERROR("a message was longer than the buffer posted for it"),
  /** The local device could not carry the request out. */
  LOCAL_OPERATION_ERROR("the device could not carry the request out"),
  /** The local memory is not registered for this use. */
  LOCAL_PROTECTION_ERROR("the local buffer is not registered for this use"),
  /** The connection ended before the request completed. */
  FLUSHED("the connection ended before the request ran"),
  /** The peer's device found the request invalid, or the message too long for its receive. */
  REMOTE_INVALID_REQUEST("the peer's device found the request invalid, or too long for its buffer"),
  /** The peer's memory does not allow that key, range or operation. */
  REMOTE_ACCESS_ERROR("the peer's memory does not allow that key, range or operation"),
  /** The peer's device could not carry the request out. */
  REMOTE_OPERATION_ERROR("the peer's device could not carry the request out"),
  /** The peer's device did not acknowledge the request, however often it was repeated. */
  RETRY_EXCEEDED("the peer stopped answering (transport retries exceeded); check it and the link"),
  /** The peer had no receive posted ("receiver not ready"), however often the send was repeated. */
  RNR_RETRY_EXCEEDED("the peer had no receive posted (RNR retries exceeded); raise rnrRetryCount"),
  /** The device reported an error that has no other constant here. */
  DEVICE_ERROR("the device reported an error; see the kernel log");

  private final String description;

  CompletionStatus(String description) {
    this.description = description;
  }

  /** Returns the meaning of this status in words. */
  public String description() {
    return description;
  }
}
