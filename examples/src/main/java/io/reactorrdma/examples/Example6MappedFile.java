package io.reactorrdma.examples;

import io.reactorrdma.endpoint.Completion;
import io.reactorrdma.endpoint.ConnectRequest;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaListener;
import io.reactorrdma.endpoint.RemoteRegion;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RegionSpec;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.zip.CRC32C;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * A server maps a file, as it would a model's weights, and registers it once. Four readers each
 * fetch the whole of it with one call, and check it where it has landed.
 */
public final class Example6MappedFile {
  private static final int MIB = 1 << 20;
  private static final int FILE_MIB = 64;
  private static final int READERS = 4;

  private Example6MappedFile() {}

  public static void main(String[] arguments) throws IOException {
    Path weights = Files.createTempFile("weights", ".bin");
    try {
      long expected = fill(weights);
      RdmaListener listener =
          RdmaEndpoints.create()
              // All its clients may read the same, so they can share one registration.
              .shareRegistrations()
              .listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
              .blockOptional()
              .orElseThrow();
      CompletableFuture<Void> server =
          listener.requests().flatMap(request -> serve(request, weights)).then().toFuture();

      long intact =
          Flux.range(0, READERS)
              .flatMap(reader -> fetch(listener.localAddress()))
              .filter(checksum -> checksum == expected)
              .count()
              .blockOptional()
              .orElseThrow();
      System.out.println(
          "Readers that got all " + FILE_MIB + " MiB intact: " + intact + " of " + READERS);

      listener.close().block();
      server.join();
    } finally {
      Files.delete(weights);
    }
  }

  /**
   * Accepts with the file's descriptor. From then on the server only waits for the client to go.
   */
  private static Mono<Void> serve(ConnectRequest request, Path file) {
    return Mono.usingWhen(
            request.prepare(),
            endpoint ->
                endpoint
                    .register(file, Access.REMOTE_READ)
                    .flatMap(region -> endpoint.accept(region.descriptor().toBytes()))
                    .thenMany(endpoint.connectionEvents())
                    .then(),
            RdmaEndpoint::close)
        // One client's failure must not end the service of the others.
        .doOnError(failure -> System.err.println("A client was not served: " + failure))
        .onErrorComplete();
  }

  /** Connects, reads all that the server offers, and returns its checksum. */
  private static Mono<Long> fetch(InetSocketAddress server) {
    return Mono.usingWhen(
        RdmaEndpoints.create().resolve(server).flatMap(RdmaEndpoint::connect),
        endpoint -> {
          RemoteRegion file = RemoteRegion.fromBytes(endpoint.acceptData());
          // An iWARP card reads only into memory that has REMOTE_WRITE.
          Access right =
              endpoint.supports(DeviceFeature.READ_WITH_LOCAL_RIGHTS)
                  ? Access.LOCAL_WRITE
                  : Access.REMOTE_WRITE;
          return endpoint
              .register(RegionSpec.of(file.length(), right))
              .flatMapMany(local -> endpoint.readRange(local, 0, file.length(), file, 0))
              // Each part is checked, off the event loop, while later ones are still arriving.
              .publishOn(Schedulers.boundedElastic())
              .collect(CRC32C::new, (checksum, part) -> checksum.update(bytesOf(part)))
              .map(CRC32C::getValue);
        },
        RdmaEndpoint::close);
  }

  /** Returns the very memory that the part was read into. */
  private static ByteBuffer bytesOf(Completion part) {
    return part.request().region().buffer(part.request().longOffset(), part.length());
  }

  /** Fills the file with made-up weights, and returns their checksum. */
  private static long fill(Path file) throws IOException {
    CRC32C checksum = new CRC32C();
    SplittableRandom random = new SplittableRandom(0);
    byte[] chunk = new byte[MIB];
    try (OutputStream out = Files.newOutputStream(file)) {
      for (int n = 0; n < FILE_MIB; n++) {
        random.nextBytes(chunk);
        checksum.update(chunk);
        out.write(chunk);
      }
    }
    return checksum.getValue();
  }
}
