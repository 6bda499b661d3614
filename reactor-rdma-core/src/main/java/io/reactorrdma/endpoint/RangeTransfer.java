package io.reactorrdma.endpoint;

import java.util.Objects;
import reactor.core.publisher.Flux;

/** Splits a read or a write of any length into requests, and keeps several in flight. */
final class RangeTransfer {
  /** Long enough that posting costs little, and well within any device's longest message. */
  private static final int PART_BYTES = 1 << 20;

  /** 16 MiB fill a link of 100 Gbit/s for over a millisecond. */
  private static final int MOST_IN_FLIGHT = 16;

  /** One of the factories of {@link WorkRequest}. */
  interface Factory {
    WorkRequest make(
        MemoryRegion region, long offset, int length, RemoteRegion remote, long remoteOffset);
  }

  private RangeTransfer() {}

  static Flux<Completion> of(
      WorkQueues queues,
      Factory factory,
      MemoryRegion region,
      long offset,
      long length,
      RemoteRegion remote,
      long remoteOffset) {
    Objects.checkFromIndexSize(offset, length, region.size());
    Objects.checkFromIndexSize(remoteOffset, length, remote.length());
    factory.make(region, offset, 0, remote, remoteOffset); // It checks the rights.
    Flux<WorkRequest> parts =
        Flux.range(0, Math.toIntExact((length + PART_BYTES - 1) / PART_BYTES))
            .map(
                number -> {
                  long done = (long) number * PART_BYTES;
                  int count = (int) Math.min(PART_BYTES, length - done);
                  return factory.make(region, offset + done, count, remote, remoteOffset + done);
                });
    return Flux.from(
        WorkStream.of(queues, parts, Completion.class, Math.min(MOST_IN_FLIGHT, queues.depth)));
  }
}
