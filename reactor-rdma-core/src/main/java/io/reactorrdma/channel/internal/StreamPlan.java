package io.reactorrdma.channel.internal;

import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.endpoint.internal.connection.ConnectionPlan;
import io.reactorrdma.verbs.internal.Capabilities;

/** What a channel's connection is made of. */
record StreamPlan(RdmaSettings settings, int budgetPercent) implements ConnectionPlan {
  @Override
  public int receivesOn(Capabilities device, boolean scarce) {
    return StreamLayout.receivesOn(settings, device, scarce);
  }
}
