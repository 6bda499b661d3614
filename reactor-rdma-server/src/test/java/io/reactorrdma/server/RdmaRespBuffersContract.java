package io.reactorrdma.server;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.Counters;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.VerbsProvider;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** Adds what only the RDMA channel can do: to carry a large value with no copy at either end. */
abstract class RdmaRespBuffersContract extends RespBuffersContract {
  /** The commands and the headers of the replies are copied. */
  private static final int FRAMING_BYTES = 200;

  abstract RdmaProvider provider();

  @Override
  TransportMode mode() {
    return TransportMode.RDMA;
  }

  @Test
  void theChannelsCopyNoByteOfAValueOnItsWayFromTheCache() {
    client.set("k", value).block(PATIENCE);
    awaitNoCopy(client.callForBuffer("GET", "k"));
  }

  @Test
  void theChannelsCopyNoByteOfABufferThatAHandlerSendsBack() {
    awaitNoCopy(client.callForBuffer("MIRROR", value));
  }

  /** The first large messages are copied, while the channels register memory. */
  private void awaitNoCopy(Mono<ByteBuf> call) {
    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> {
              awaitReleased();
              long before = copiedBytes();
              assertThat(bytesOf(call)).isEqualTo(BYTES);
              assertThat(copiedBytes() - before).isBetween(1L, (long) FRAMING_BYTES);
            });
  }

  private long copiedBytes() {
    Counters counters = ((VerbsProvider) provider()).tracker().counters();
    return counters.total(Count.BYTES_COPIED_OUT) + counters.total(Count.BYTES_COPIED_IN);
  }
}
