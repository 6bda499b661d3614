package io.reactorrdma.metrics.internal;

import java.util.Locale;

/** Every meter that this library has. Each tag takes its values from a bounded set. */
public enum Meters {
  CONNECTIONS_OPENED("connections.opened", "Connections that were established"),
  CONNECTIONS_ACTIVE("connections.active", "Connections that are open"),
  FALLBACKS("fallbacks", "Times that mode AUTO used TCP for want of RDMA"),
  MOVES("moves", "Times that a connection's bytes changed path in mode AUTO"),
  // Not "created": Prometheus reserves that suffix.
  QUEUE_PAIRS_OPENED("queue.pairs.opened", "Queue pairs that were created"),
  QUEUE_PAIRS_ACTIVE("queue.pairs.active", "Queue pairs that exist"),
  HANDSHAKE_ERRORS("handshake.errors", "RDMA set-ups that failed, timed out or were refused"),
  BYTES("bytes", "Bytes carried, control messages included"),
  BYTES_COPIED("bytes.copied", "Bytes that channels copied on their way to or from the device"),
  CARD_BYTES("card.bytes", "Bytes that one card has carried"),
  CARD_FAILURES("card.failures", "Queue pairs on one card that an error has ended"),
  WORK_REQUESTS("work.requests", "Work requests posted to connections' own queues"),
  COMPLETIONS("completions", "Completions polled"),
  CREDIT_STALLS("credit.stalls", "Times that a sender found its peer's receive ring full"),
  CREDIT_STALL_TIME("credit.stall.time", "The time of the credit stalls that have ended"),
  POOL_WAITS("pool.waits", "Times that a sender queued for the shared send pool"),
  PINNED("pinned", "Registered memory"),
  DEVICE_EVENTS("device.events", "Asynchronous events of devices"),
  LOOP_WAITS("loop.waits", "Waits for a completion, by whether spinning was enough"),
  LOOP_SPIN_TIME("loop.spin.time", "The time that event loops spent spinning"),
  SERVER_COMMANDS("server.commands", "Commands, from calling the handler to its reply"),
  CLIENT_COMMANDS("client.commands", "Commands, from subscription to reply");

  private final String id;
  private final String description;

  Meters(String name, String description) {
    this.id = "reactor.rdma." + name;
    this.description = description;
  }

  /** Returns a constant as the value of a tag. */
  public static String tag(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }

  /** Returns the name under which the meter is registered. */
  public String id() {
    return id;
  }

  /** Returns the help text that a registry shows for the meter. */
  public String description() {
    return description;
  }
}
