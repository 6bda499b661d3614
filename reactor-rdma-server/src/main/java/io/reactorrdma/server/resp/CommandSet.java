package io.reactorrdma.server.resp;

/** A group of commands that are added together, with {@link RespHandler.Builder#include}. */
@FunctionalInterface
public interface CommandSet {
  /**
   * Adds the commands, and any {@code INFO} sections and {@code CONFIG} parameters. It is called
   * once for each {@code include}, on the thread that builds the handler.
   */
  void addTo(RespHandler.Builder builder);
}
