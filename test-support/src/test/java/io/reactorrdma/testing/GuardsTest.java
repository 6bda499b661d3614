package io.reactorrdma.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBufAllocator;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import reactor.blockhound.BlockingOperationError;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class GuardsTest {
  @Test
  void aBlockingCallIsFoundEvenWhenItsErrorIsSwallowed() {
    Mono.fromRunnable(() -> LockSupport.parkNanos(1))
        .subscribeOn(Schedulers.parallel())
        .onErrorComplete()
        .block();

    assertThat(Guards.takeFindings())
        .hasOnlyElementsOfType(BlockingOperationError.class)
        .hasSize(1);
  }

  @Test
  void aSingleLeakedBufferIsFound() {
    ByteBufAllocator.DEFAULT.directBuffer(8).writeByte(1);

    await()
        .untilAsserted(
            () -> {
              Guards.collectLeaks();
              assertThat(Guards.takeFindings()).singleElement().asString().contains("Leaked");
            });
  }
}
