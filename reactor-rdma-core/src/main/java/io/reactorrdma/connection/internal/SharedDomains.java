package io.reactorrdma.connection.internal;

import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What a group of connections shares on each device: a protection domain, and the registrations in
 * it. Each lasts as long as a connection uses it. Used on the providers' control threads, each of
 * which touches only the entries of its own devices.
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

  /** By domain and {@linkplain MemorySource#identity identity}. Each has at least one lease. */
  final Map<Object, Registration> registrations = new ConcurrentHashMap<>();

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
