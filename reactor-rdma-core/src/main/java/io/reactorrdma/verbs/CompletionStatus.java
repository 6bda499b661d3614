package io.reactorrdma.verbs;

/** How a work request ended. Any status but {@link #SUCCESS} ends its connection too. */
public enum CompletionStatus {
  SUCCESS("success"),
  LOCAL_LENGTH_ERROR("a message was longer than the buffer posted for it"),
  LOCAL_OPERATION_ERROR("the device could not carry the request out"),
  LOCAL_PROTECTION_ERROR("the local buffer is not registered for this use"),
  FLUSHED("the connection ended before the request ran"),
  REMOTE_INVALID_REQUEST("the peer's device found the request invalid, or too long for its buffer"),
  REMOTE_ACCESS_ERROR("the peer's memory does not allow that key, range or operation"),
  REMOTE_OPERATION_ERROR("the peer's device could not carry the request out"),
  RETRY_EXCEEDED("the peer stopped answering (transport retries exceeded); check it and the link"),
  RNR_RETRY_EXCEEDED("the peer had no receive posted (RNR retries exceeded); raise rnrRetryCount"),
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
