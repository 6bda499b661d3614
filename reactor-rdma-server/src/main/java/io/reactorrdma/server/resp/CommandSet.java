package io.reactorrdma.server.resp;

/** Commands that belong together, for {@link RespHandler.Builder#include}. */
@FunctionalInterface
public interface CommandSet {
  /** Adds the commands, and any {@code INFO} sections and {@code CONFIG} parameters. */
  void addTo(RespHandler.Builder builder);
}
