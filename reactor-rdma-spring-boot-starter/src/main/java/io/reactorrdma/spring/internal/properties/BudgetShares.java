package io.reactorrdma.spring.internal.properties;

/**
 * How much of the pinned budget may be spent by the parts that open connections in bursts. A
 * request that has been accepted often needs a connection to another service, so clients get more
 * than servers. The rest is for Redis and the other clients that have few connections.
 */
public final class BudgetShares {
  public static final int SERVER_PERCENT = 70;
  public static final int WEBCLIENT_PERCENT = 85;

  private BudgetShares() {}
}
