package io.reactorrdma.endpoint;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.ChangesGuest;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.verbs.Access;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

@Lab
class DisniRemoteMemoryTest extends RemoteMemoryContract {
  DisniRemoteMemoryTest() {
    super(Fabric.disni());
  }

  /** Plays the server to rping's client, which offers a buffer to read and then one to write to. */
  @Test
  @ChangesGuest // It needs rping, which the guest has.
  void aPeerWrittenOnOurApiExchangesDataWithRping() {
    RdmaListener listener = listen(endpoints);
    var accepted = listener.requests().next().flatMap(ConnectRequest::prepare).toFuture();
    try (Child rping =
        Child.start(
            "rping",
            "-c",
            "-V",
            "-C",
            "3",
            "-S",
            "64",
            "-a",
            Machine.labAddress(),
            "-p",
            "" + listener.localAddress().getPort())) {
      server = closeLater(Mono.fromFuture(accepted).block(PATIENCE));
      MemoryRegion memory =
          server.register(128, fabric.capabilities().rightToReadInto()).block(PATIENCE);
      // rping asks for no RNR retries, so a receive is always posted before it is told to go on.
      var offer = nextOffer(memory);
      server.accept().block(PATIENCE);

      for (int step = 0; step < 6; step++) {
        RemoteRegion buffer = Mono.fromFuture(offer).block(PATIENCE);
        offer = nextOffer(memory);
        WorkRequest copy =
            step % 2 == 0
                ? WorkRequest.read(memory, 64, 64, buffer, 0)
                : WorkRequest.write(memory, 64, 64, buffer, 0);
        server.execute(copy).block(PATIENCE);
        assertThat(new String(memory.get(64, 64), US_ASCII))
            .startsWith("rdma-ping-" + step / 2 + ": ");
        server.execute(WorkRequest.send(memory, 16, 16)).onErrorComplete().block(PATIENCE);
      }

      assertThat(rping.awaitSuccess()).doesNotContain("mismatch");
    }
  }

  private CompletableFuture<RemoteRegion> nextOffer(MemoryRegion memory) {
    return server
        .execute(WorkRequest.receive(memory, 0, 16))
        .map(done -> ByteBuffer.wrap(memory.get(0, 16)))
        .map(
            offer ->
                RemoteRegion.of(
                    offer.getLong(0),
                    offer.getInt(12),
                    offer.getInt(8),
                    Access.REMOTE_READ,
                    Access.REMOTE_WRITE))
        .toFuture();
  }
}
