package io.reactorrdma.doctor;

import io.reactorrdma.endpoint.Completion;
import io.reactorrdma.endpoint.ConnectRequest;
import io.reactorrdma.endpoint.MemoryRegion;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaListener;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.endpoint.WorkRequest;
import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.verbs.Access;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Connects an address of this host to itself, and checks the bytes of a write, a read, a send and a
 * stream. Owned by the calling thread, which it blocks.
 */
final class SelfTest implements AutoCloseable {
  private static final int BYTES = 256;

  /** Longer than the default connect timeout, whose error says more. */
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  /** The server's endpoint is added from its event loop. */
  private final List<Mono<Void>> closers = new CopyOnWriteArrayList<>();

  private SelfTest() {}

  /** Returns why the address cannot exchange data with itself, or null if it can. */
  static @Nullable String failureAt(InetAddress address, RdmaSettings settings) {
    try {
      try (SelfTest test = new SelfTest()) {
        test.run(address, RdmaEndpoints.create().settings(defaults -> settings));
      }
      StreamSelfTest.run(address, settings, PATIENCE);
      return null;
    } catch (RuntimeException e) {
      return Doctor.describe(e);
    }
  }

  private void run(InetAddress address, RdmaEndpoints endpoints) {
    RdmaListener listener = await(endpoints.listen(new InetSocketAddress(address, 0)));
    closers.add(listener.close());
    RdmaEndpoint client =
        await(endpoints.resolve(new InetSocketAddress(address, listener.localAddress().getPort())));
    closers.add(client.close());
    Mono<RdmaEndpoint> accepted =
        listener
            .requests()
            .next()
            .flatMap(ConnectRequest::accept)
            .doOnNext(server -> closers.add(server.close()));
    exchange(client, await(accepted.zipWith(client.connect())).getT1());
  }

  /** Each region has two halves, so that no operation finds the bytes of another in its place. */
  private static void exchange(RdmaEndpoint client, RdmaEndpoint server) {
    MemoryRegion local = await(client.register(2 * BYTES, Access.REMOTE_WRITE));
    MemoryRegion remote =
        await(server.register(2 * BYTES, Access.REMOTE_READ, Access.REMOTE_WRITE));
    byte[] payload = new byte[BYTES];
    new SplittableRandom().nextBytes(payload);
    local.put(0, payload);
    // Posted two round trips ahead of the send, since iWARP does not retry a send that finds none.
    CompletableFuture<Completion> arrival =
        server.execute(WorkRequest.receive(remote, BYTES, BYTES)).toFuture();

    await(client.execute(WorkRequest.write(local, 0, BYTES, remote.descriptor(), 0)));
    await(client.execute(WorkRequest.read(local, BYTES, BYTES, remote.descriptor(), 0)));
    await(client.execute(WorkRequest.send(local, 0, BYTES)));
    await(Mono.fromFuture(arrival));

    expect(payload, remote.get(0, BYTES), "write");
    expect(payload, local.get(BYTES, BYTES), "read");
    expect(payload, remote.get(BYTES, BYTES), "send");
  }

  private static void expect(byte[] sent, byte[] arrived, String operation) {
    if (!Arrays.equals(sent, arrived)) {
      throw new IllegalStateException(
          "The data of a " + operation + " differs; check the device and its driver");
    }
  }

  private static <T> T await(Mono<T> step) {
    return step.blockOptional(PATIENCE)
        .orElseThrow(() -> new IllegalStateException("The connection closed during the test"));
  }

  @Override
  public void close() {
    Mono.when(closers).timeout(PATIENCE, Mono.empty(), LibrarySchedulers.PARALLEL).block();
  }
}
