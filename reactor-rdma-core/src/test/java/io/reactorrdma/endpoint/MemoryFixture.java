package io.reactorrdma.endpoint;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.fixtures.Fabric;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Two endpoints, and ways to make memory of the user's own and to reach it from the client. */
abstract class MemoryFixture extends EndpointFixture {
  @TempDir Path folder;

  MemoryFixture(Fabric fabric) {
    super(fabric);
  }

  static ByteBuffer direct(byte[] bytes) {
    return ByteBuffer.allocateDirect(bytes.length).put(0, bytes);
  }

  static byte[] bytesOf(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.duplicate().get(bytes);
    return bytes;
  }

  Path fileOf(byte[] bytes) throws IOException {
    return Files.write(Files.createTempFile(folder, "region", null), bytes);
  }

  long pinned() {
    return fabric.provider.tracker().pinnedBytes();
  }

  static void awaitThat(Callable<Boolean> condition) {
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(PATIENCE)
        .until(condition);
  }

  /** Returns new memory in which a read can land on any device. */
  MemoryRegion landing(RdmaEndpoint endpoint, int length) {
    return endpoint.register(length, fabric.capabilities().rightToReadInto()).block(PATIENCE);
  }

  byte[] read(RdmaEndpoint reader, RemoteRegion from, long offset, int length) {
    try (MemoryRegion local = landing(reader, length)) {
      reader.execute(WorkRequest.read(local, 0, length, from, offset)).block(PATIENCE);
      return local.get(0, length);
    }
  }

  /** Returns when the server can see the bytes. */
  void write(byte[] bytes, RemoteRegion to, long offset) {
    try (MemoryRegion local = client.register(bytes.length).block(PATIENCE)) {
      client
          .executeAll(
              Flux.just(
                  WorkRequest.write(local.put(0, bytes), 0, bytes.length, to, offset),
                  WorkRequest.flushToVisibility(to)))
          .block(PATIENCE);
    }
  }

  /**
   * Posts the server's receive, then the client's request, and returns the receive's completion.
   */
  Completion exchange(WorkRequest send, WorkRequest receive) {
    var received = server.execute(receive).toFuture();
    MessageFixture.settle(server);
    client.execute(send).block(PATIENCE);
    return Mono.fromFuture(received).block(PATIENCE);
  }

  void send(byte[] bytes) {
    try (MemoryRegion local = client.register(bytes.length).block(PATIENCE)) {
      client.execute(WorkRequest.send(local.put(0, bytes), 0, bytes.length)).block(PATIENCE);
    }
  }

  /** Has the server post the receives, and cancels them. */
  void abandon(WorkRequest... receives) {
    var waiting = server.completions(Flux.just(receives)).subscribe();
    MessageFixture.settle(server);
    waiting.dispose();
    MessageFixture.settle(server);
  }
}
