package io.reactorrdma.connection.internal;

import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The protection domain that a group of connections shares on each device, for as long as one of
 * them uses it. Each provider's control thread touches only the entries of its own devices.
 */
public final class SharedDomains {
  private static final class Domain {
    final ProtectionDomain handle;
    int members;

    Domain(ProtectionDomain handle) {
      this.handle = handle;
    }
  }

  private final Map<Device, Domain> domains = new ConcurrentHashMap<>();

  /** Joins the group's domain on this device, which the first member makes. */
  public ConnectionPlan.Membership join(Device device) throws IOException {
    Domain found = domains.get(device);
    Domain domain = found != null ? found : new Domain(device.allocateDomain());
    domains.put(device, domain);
    domain.members++;
    return new ConnectionPlan.Membership(
        domain.handle,
        () -> {
          if (--domain.members == 0) {
            domains.remove(device);
            domain.handle.close();
          }
        });
  }
}
