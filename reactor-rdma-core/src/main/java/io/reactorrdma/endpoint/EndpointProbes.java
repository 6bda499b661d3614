package io.reactorrdma.endpoint;

import io.reactorrdma.connection.internal.keepalive.KeepaliveTimer;

/**
 * An endpoint's part in finding a dead peer. Owned by the loop.
 *
 * <p>An endpoint probes only when no send is in flight, and only a probe has a deadline. A send may
 * rightly wait for ever for the peer to post a receive, and the device gives up by itself on a send
 * that nobody acknowledges.
 */
final class EndpointProbes implements KeepaliveTimer.Sender {

  private final WorkQueues queues;
  private boolean inFlight;

  EndpointProbes(WorkQueues queues) {

    this.queues = queues;
  }

  @Override
  public boolean onTick(long tickNs) {
    return inFlight || !queues.sends.hasInFlight();
  }

  @Override
  public boolean awaitsCompletion() {
    return inFlight;
  }

  @Override
  public boolean hasUnsignalled() {
    return false;
  }

  @Override
  public void probe() {
    inFlight = true;
    // A probe that fails ends the connection, which reports why.
    queues.execute(WorkRequest.probe()).subscribe(done -> inFlight = false, failure -> {});
  }
}
