package io.reactorrdma.channel.internal;

import io.reactorrdma.connection.internal.ConnectionPlan;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.internal.Capabilities;

/** What a channel's connection is made of. */
record StreamPlan(RdmaSettings settings, int budgetPercent) implements ConnectionPlan {
  @Override
  public int receivesOn(Capabilities device, boolean scarce) {
    return StreamLayout.receivesOn(settings, device, scarce);
  }
}
