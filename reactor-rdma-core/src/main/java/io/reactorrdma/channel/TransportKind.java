package io.reactorrdma.channel;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.reactorrdma.verbs.RdmaProvider;
import org.jspecify.annotations.Nullable;

/** What actually carries a connection, whichever {@link TransportMode} was asked for. */
public enum TransportKind {
  /** A real device, through the {@code disni} provider. */
  RDMA,

  /** The {@code shm} provider, which speaks RDMA's verbs but uses no device. */
  SHARED_MEMORY,

  /** A socket. */
  TCP;

  /**
   * Returns what carries a channel now, or the connection of which it is a stream, as in HTTP/2.
   * Any channel that is not this library's counts as {@link #TCP}. A listener on both providers
   * counts as {@link #RDMA}.
   *
   * @throws IllegalStateException for a channel of this library's that has not begun to connect or
   *     is not bound, since the address decides
   */
  public static TransportKind of(Channel channel) {
    for (Channel at = requireNonNull(channel, "channel"); at != null; at = at.parent()) {
      if (at instanceof RdmaSocketChannel stream) {
        return known(stream.transport(), "connect");
      } else if (at instanceof ListeningChannel listener) {
        return known(listener.transport(), "bind");
      }
    }
    return TCP;
  }

  static TransportKind over(RdmaProvider provider) {
    return provider.name().equals(RdmaProvider.shm().name()) ? SHARED_MEMORY : RDMA;
  }

  private static TransportKind known(@Nullable TransportKind kind, String remedy) {
    if (kind == null) {
      throw new IllegalStateException("The channel has no transport yet: " + remedy + " it first");
    }
    return kind;
  }
}
