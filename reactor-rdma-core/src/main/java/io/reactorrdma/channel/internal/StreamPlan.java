package io.reactorrdma.channel.internal;

import io.reactorrdma.channel.internal.wire.StreamLayout;
import io.reactorrdma.connection.internal.ConnectionPlan;
import io.reactorrdma.endpoint.ConnectionRejectedException;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.internal.Capabilities;
import java.net.ConnectException;

/** What a channel's connection is made of. */
public record StreamPlan(RdmaSettings settings, int budgetPercent) implements ConnectionPlan {
  @Override
  public ConnectException rejection(String message, byte[] privateData) {
    return new ConnectionRejectedException(message, privateData);
  }

  @Override
  public int receivesOn(Capabilities device, boolean scarce) {
    return StreamLayout.receivesOn(settings, device, scarce);
  }
}
