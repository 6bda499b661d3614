package io.reactorrdma.connection.internal;

import io.reactorrdma.connection.ConnectionSettings;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;

/** Decides which provider an address means. Nothing here falls back to another. */
public final class Providers {
  private Providers() {}

  /** Returns the provider for a connection to the address, or a listener on that address alone. */
  public static VerbsProvider of(InetSocketAddress address, ConnectionSettings settings) {
    RdmaProvider named = settings.provider();
    if (named != null) {
      return (VerbsProvider) named;
    }
    InetAddress ip = address.getAddress();
    boolean thisHost = ip.isLoopbackAddress() || ip.isAnyLocalAddress();
    return (VerbsProvider) (thisHost ? RdmaProvider.shm() : RdmaProvider.disni());
  }

  /** Returns the address, having checked that it can be used. */
  public static InetSocketAddress checked(SocketAddress address) throws UnknownHostException {
    if (!(address instanceof InetSocketAddress inet)) {
      throw new IllegalArgumentException("RDMA needs an IP address and a port, not " + address);
    }
    if (inet.isUnresolved()) {
      throw new UnknownHostException(inet.getHostString() + " has not resolved to an IP address");
    }
    return inet;
  }
}
