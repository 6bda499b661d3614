package io.reactorrdma.connection.internal;

import io.netty.channel.ConnectTimeoutException;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.CmId;
import java.io.IOException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Words the reasons for which a connection ends. */
final class Failures {
  private Failures() {}

  /** Returns the failure that an event means, or null if it is an orderly disconnect. */
  static @Nullable IOException of(
      CmEvent event, boolean established, String peer, ConnectionPlan plan) {
    return switch (event.type()) {
      case ADDRESS_ERROR ->
          new NoRouteToHostException(
              "No RDMA device reaches %s: %s. Check the address against 'rdma link' and 'ip route'"
                  .formatted(peer, event));
      case ROUTE_ERROR, UNREACHABLE ->
          new NoRouteToHostException(
              "Cannot reach %s: %s. Check that the host is up and has an RDMA device at that address"
                  .formatted(peer, event));
      case REJECTED -> rejection(event, peer, plan);
      case DISCONNECTED, TIMEWAIT_EXIT -> {
        if (!established) {
          yield new ConnectException(peer + " disconnected while the connection was being set up");
        }
        yield event.status() == 0
            ? null
            : new RdmaException(
                "Connection reset by peer: %s went away without closing".formatted(peer));
      }
      case ADDRESS_CHANGE ->
          new RdmaException(
              "Lost the connection to %s: its network interface has failed over to another hardware address. Connect again"
                  .formatted(peer));
      case DEVICE_REMOVAL -> new RdmaException("The RDMA device for " + peer + " was removed");
      default -> new ConnectException("Cannot connect to " + peer + ": " + event);
    };
  }

  private static IOException rejection(CmEvent event, String peer, ConnectionPlan plan) {
    if (event.status() == CmId.REJECTED_BY_PEER) {
      String reason = RejectReason.decode(event.privateData());
      // The kernel's answer for a port that is bound to another address looks like a program's.
      String why =
          reason.isEmpty()
              ? ". Its program refused, or listens on another of the host's addresses"
              : ": " + reason;
      return plan.rejection("Connection rejected by " + peer + why, event.privateData());
    }
    return new ConnectException(
        "Connection refused: no RDMA server listens at %s%s. Check the host and the RDMA port"
            .formatted(peer, event.status() == CmId.REJECTED_NO_LISTENER ? "" : ", " + event));
  }

  static IOException of(CompletionStatus status, String peer) {
    String why =
        status == CompletionStatus.FLUSHED
            ? "its queue pair failed, after a bad request from the peer or a fault in the device"
            : status.description();
    return new RdmaException("Lost the connection to " + peer + ": " + why);
  }

  static IOException of(DeviceEvent event, String peer) {
    if (event.type() == DeviceEvent.Type.QUEUE_PAIR_ERROR
        || event.type() == DeviceEvent.Type.LAST_WQE_REACHED) {
      return of(CompletionStatus.FLUSHED, peer);
    }
    return new RdmaException("Lost the connection to " + peer + ": " + event);
  }

  static IOException timeout(Duration limit, String peer) {
    return new ConnectTimeoutException(
        "No connection with %s after %d ms. Check the peer, or raise connectTimeout"
            .formatted(peer, limit.toMillis()));
  }

  static IOException of(Throwable failure) {
    return failure instanceof IOException io ? io : new RdmaException(failure.toString(), failure);
  }
}
