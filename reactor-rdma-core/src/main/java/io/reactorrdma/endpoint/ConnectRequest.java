package io.reactorrdma.endpoint;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import io.reactorrdma.connection.internal.PendingRequest;
import io.reactorrdma.connection.internal.RejectReason;
import io.reactorrdma.endpoint.internal.Handoff;
import io.reactorrdma.endpoint.internal.Lifecycle;
import io.reactorrdma.endpoint.internal.Signals;
import io.reactorrdma.internal.DropGuard;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.CmId;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Mono;

/**
 * A client's request for a connection. Answer it once; left alone, it is rejected after the connect
 * timeout. Thread-safe.
 */
public final class ConnectRequest {
  private final PendingRequest incoming;
  private final RdmaEndpoints endpoints;
  private final EventLoop listenerLoop;

  ConnectRequest(PendingRequest incoming, RdmaEndpoints endpoints, EventLoop listenerLoop) {
    this.incoming = incoming;
    this.endpoints = endpoints;
    this.listenerLoop = listenerLoop;
  }

  /** Returns the client's address. */
  public InetSocketAddress remoteAddress() {
    return incoming.remoteAddress();
  }

  /** Returns a copy of what the client sent with its request. It may be padded with zeros. */
  public byte[] privateData() {
    return incoming.request().privateData();
  }

  /**
   * Accepts, and emits the endpoint on its event loop when the connection is established. The
   * subscriber closes the endpoint; cancelling before it is emitted closes it too.
   *
   * <p>It fails with an {@link RdmaException} if the request has been answered already, has timed
   * out or was withdrawn. A client may give up at any moment, so handle errors for each request:
   * one that reaches {@link RdmaListener#requests()} cancels it.
   */
  public Mono<RdmaEndpoint> accept() {
    return DropGuard.of(prepare().flatMap(RdmaEndpoint::accept), RdmaEndpoint::release);
  }

  /**
   * Makes the endpoint without accepting yet, so that memory can be registered and receives posted
   * first. Follow with {@link RdmaEndpoint#accept()}; closing the endpoint instead rejects, and so
   * does cancelling before it is emitted.
   *
   * <p>It signals on the event loop of the endpoint, and fails with an {@link RdmaException} if the
   * request has been answered already, has timed out or was withdrawn.
   */
  public Mono<RdmaEndpoint> prepare() {
    return endpoints.open(
        incoming::provider,
        remoteAddress(),
        true,
        connection -> {
          if (incoming.claim()) {
            connection.adopt(incoming);
          } else {
            connection.end(tooLate());
          }
        });
  }

  /**
   * Rejects, when subscribed to, and signals on the listener's event loop. The client's error
   * quotes the first 148 bytes of {@code reason}. Cancelling does not take the answer back. It
   * fails with an {@link RdmaException} if the request has been answered already, has timed out or
   * was withdrawn.
   */
  public Mono<Void> reject(String reason) {
    requireNonNull(reason, "reason");
    return reject(RejectReason.encode(reason));
  }

  /**
   * Rejects as {@link #reject(String)} does, with bytes that the client finds in a {@link
   * ConnectionRejectedException}.
   *
   * @throws IllegalArgumentException if there are more than 148 bytes
   */
  public Mono<Void> reject(byte[] privateData) {
    byte[] data = Lifecycle.checkedCopy(privateData, CmId.MAX_REJECT_DATA);
    return Handoff.ofAction(
        Signals.on(listenerLoop),
        () ->
            incoming
                .reject(data)
                .thenCompose(
                    inTime ->
                        inTime
                            ? CompletableFuture.completedFuture(null)
                            : CompletableFuture.failedFuture(tooLate())));
  }

  private RdmaException tooLate() {
    return new RdmaException(
        "The request from %s has been answered already, has timed out, or was withdrawn"
            .formatted(NetUtil.toSocketAddressString(remoteAddress())));
  }
}
