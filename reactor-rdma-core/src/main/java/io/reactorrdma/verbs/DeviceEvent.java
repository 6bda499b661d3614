package io.reactorrdma.verbs;

import static java.util.Objects.requireNonNull;

/**
 * Something that a device reports by itself, outside any completion. Immutable.
 *
 * @param type what happened
 * @param device the device's name, such as {@code mlx5_0}, or {@code shm}
 * @param description the event in words
 */
public record DeviceEvent(Type type, String device, String description) {
  /** What happened. */
  public enum Type {
    /** A port has become active. */
    PORT_UP,
    /** A port has lost its link. Its connections are ended. */
    PORT_DOWN,
    /** A queue pair failed, most often at a bad request from its peer. Its connection is ended. */
    QUEUE_PAIR_ERROR,
    /** A completion queue or a shared receive queue failed. Its connections are ended. */
    QUEUE_ERROR,
    /** A failed queue pair will take no more from its shared receive queue, and can be reaped. */
    LAST_WQE_REACHED,
    /** The device was removed, or has failed for good. Its connections are ended. */
    DEVICE_REMOVED,
    /** Anything else, such as a change of address. No action is taken. */
    OTHER
  }

  /** Creates an event of the named device. */
  public DeviceEvent {
    requireNonNull(type, "type");
    requireNonNull(device, "device");
    requireNonNull(description, "description");
  }

  @Override
  public String toString() {
    return device + ": " + description;
  }
}
