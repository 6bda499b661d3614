package io.reactorrdma.internal.loop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class NoInlineTest {
  @Test
  void itCallsOnceAndPassesOnWhatIsThrown() {
    AtomicInteger calls = new AtomicInteger();
    Error failure = new OutOfMemoryError("on purpose");

    NoInline.call(AtomicInteger::incrementAndGet, calls);

    assertThat(calls).hasValue(1);
    assertThatThrownBy(() -> NoInline.call(NoInlineTest::raise, failure)).isSameAs(failure);
  }

  private static void raise(Error failure) {
    throw failure;
  }
}
