package io.reactorrdma.soak;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.endpoint.ConnectionRejectedException;
import io.reactorrdma.endpoint.MemoryRegion;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RemoteRegion;
import io.reactorrdma.endpoint.WorkRequest;
import io.reactorrdma.verbs.Access;
import java.util.Arrays;
import java.util.Random;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Short-lived endpoints that use their peer's memory, or are rejected. */
record EndpointChurn(Servers servers) implements Load {
  @Override
  public int round(Random random) {
    RdmaEndpoint endpoint =
        get(
            RdmaEndpoints.create()
                .settings(s -> s.withConnectTimeout(LIMIT))
                .resolve(servers.memory.localAddress()));
    try {
      if (random.nextInt(5) == 0) {
        beRejected(endpoint, (byte) (1 + random.nextInt(100)));
        return 0;
      }
      useMemory(get(endpoint.connect()), random);
      return 1;
    } finally {
      endpoint.close().block(LIMIT);
    }
  }

  private static void beRejected(RdmaEndpoint endpoint, byte reason) {
    Throwable failure = get(endpoint.connect(new byte[] {reason}).materialize()).getThrowable();
    Load.check(
        failure instanceof ConnectionRejectedException rejected
            && rejected.privateData()[0] == reason,
        "a rejection came as " + failure);
  }

  private static void useMemory(RdmaEndpoint endpoint, Random random) {
    RemoteRegion remote = RemoteRegion.fromBytes(endpoint.acceptData());
    byte[] bytes = Load.bytes(random, 14);
    int length = bytes.length;
    long addend = random.nextLong();
    MemoryRegion local = get(endpoint.register(2L * length, Access.LOCAL_WRITE)).put(0, bytes);
    endpoint
        .executeAll(
            Flux.just(
                WorkRequest.fetchAndAdd(remote, 0, addend),
                WorkRequest.write(local, 0, length, remote, Long.BYTES),
                WorkRequest.read(local, length, length, remote, Long.BYTES)))
        .block(LIMIT);
    Load.check(Arrays.equals(local.get(length, length), bytes), "a remote read");
    long sum = get(endpoint.execute(WorkRequest.fetchAndAdd(remote, 0, 0))).previousValue();
    Load.check(sum == addend, "an atomic addition");
    // Left for the close to flush.
    endpoint.execute(WorkRequest.receive(local, 0, length)).subscribe(null, failure -> {});
  }

  private static <T> T get(Mono<T> result) {
    return requireNonNull(result.block(LIMIT));
  }
}
