package io.reactorrdma.examples;

import io.reactorrdma.endpoint.ConnectRequest;
import io.reactorrdma.endpoint.MemoryRegion;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaListener;
import io.reactorrdma.endpoint.RemoteRegion;
import io.reactorrdma.endpoint.WorkRequest;
import io.reactorrdma.verbs.Access;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

/** A client reads 256 MiB of a server's memory, while no code of the server's runs. */
public final class Example5RemoteRead {
  private static final int MIB = 1 << 20;
  private static final int CHUNKS = 256;
  private static final int IN_FLIGHT = 4;

  private Example5RemoteRead() {}

  public static void main(String[] arguments) {
    InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    RdmaListener listener = RdmaEndpoints.create().listen(address).blockOptional().orElseThrow();

    // This is all that the server does: it fills a region, and accepts with its descriptor.
    CompletableFuture<RdmaEndpoint> server =
        listener
            .requests()
            .next()
            .flatMap(ConnectRequest::prepare)
            .flatMap(
                endpoint ->
                    endpoint
                        .register(CHUNKS * MIB, Access.REMOTE_READ)
                        .publishOn(Schedulers.boundedElastic())
                        .doOnNext(Example5RemoteRead::fill)
                        .flatMap(region -> endpoint.accept(region.descriptor().toBytes())))
            .toFuture();

    RdmaEndpoint client =
        RdmaEndpoints.create()
            .resolve(listener.localAddress())
            .flatMap(RdmaEndpoint::connect)
            .blockOptional()
            .orElseThrow();
    RemoteRegion remote = RemoteRegion.fromBytes(client.acceptData());
    MemoryRegion local =
        client.register(IN_FLIGHT * MIB, Access.LOCAL_WRITE).blockOptional().orElseThrow();

    Flux<WorkRequest> reads =
        Flux.range(0, CHUNKS)
            .map(
                n ->
                    WorkRequest.read(
                        local, (long) (n % IN_FLIGHT) * MIB, MIB, remote, (long) n * MIB));
    long intact =
        client
            .completions(reads)
            .index((n, read) -> Arrays.equals(local.get(read.request().offset(), MIB), chunk(n)))
            // Demand gates the posting, so a buffer is read into again only after it has been
            // checked.
            .limitRate(IN_FLIGHT, 1)
            .filter(same -> same)
            .count()
            .blockOptional()
            .orElseThrow();
    System.out.println("Read intact: " + intact + " of " + remote.length() / MIB + " MiB");

    client.close().then(server.join().close()).then(listener.close()).block();
  }

  private static void fill(MemoryRegion region) {
    for (int n = 0; n < CHUNKS; n++) {
      region.put((long) n * MIB, chunk(n));
    }
  }

  private static byte[] chunk(long number) {
    byte[] bytes = new byte[MIB];
    new SplittableRandom(number).nextBytes(bytes);
    return bytes;
  }
}
