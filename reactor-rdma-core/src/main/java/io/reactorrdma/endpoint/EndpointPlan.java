package io.reactorrdma.endpoint;

import io.reactorrdma.connection.internal.ConnectionPlan;
import io.reactorrdma.connection.internal.SharedDomains;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Device;
import java.io.IOException;
import java.net.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * What an endpoint's connection is made of. Immutable.
 *
 * @param sharing null unless the user has asked for {@link RdmaEndpoints#shareRegistrations}
 */
record EndpointPlan(RdmaSettings settings, @Nullable SharedDomains sharing)
    implements ConnectionPlan {
  /** As many as fit in the smallest entry of a card's send queue. */
  private static final int SCARCE_PIECES = 4;

  @Override
  public ConnectException rejection(String message, byte[] privateData) {
    return new ConnectionRejectedException(message, privateData);
  }

  @Override
  public int receivesOn(Capabilities device, boolean scarce) {
    return settings.queueDepth();
  }

  @Override
  public int pieces(boolean scarce) {
    return scarce ? SCARCE_PIECES : WorkRequest.MOST_RANGES;
  }

  @Override
  public ConnectionPlan.@Nullable Membership join(Device device) throws IOException {
    return sharing == null ? null : sharing.join(device);
  }
}
