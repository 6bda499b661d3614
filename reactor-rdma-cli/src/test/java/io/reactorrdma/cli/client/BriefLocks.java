package io.reactorrdma.cli.client;

import reactor.blockhound.BlockHound;
import reactor.blockhound.integration.BlockHoundIntegration;

/** A loop hands replies to the thread of {@code cli} as it would to a queue: under a brief lock. */
public final class BriefLocks implements BlockHoundIntegration {
  @Override
  public void applyTo(BlockHound.Builder builder) {
    builder.allowBlockingCallsInside(
        "reactor.core.publisher.BlockingIterable$SubscriberIterator", "signalConsumer");
  }
}
