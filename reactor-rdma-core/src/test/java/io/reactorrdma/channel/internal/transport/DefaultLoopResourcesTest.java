package io.reactorrdma.channel.internal.transport;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.connection.internal.polling.DefaultLoops;
import io.reactorrdma.testing.Child;
import java.lang.ref.WeakReference;
import java.util.List;
import org.junit.jupiter.api.Test;

class DefaultLoopResourcesTest {
  /** In a JVM of its own, since other tests share the default loops. */
  @Test
  void theResolverLastsAsLongAsItsLoopsAndNoLonger() {
    try (Child child = Child.java(List.of(), DefaultLoopResourcesTest.class)) {
      assertThat(child.awaitSuccess(PATIENCE.multipliedBy(2))).contains("collected");
    }
  }

  public static void main(String[] arguments) {
    WeakReference<Object> resolver = new WeakReference<>(DefaultLoopResources.resolver());
    System.gc();
    assertThat(DefaultLoopResources.resolver()).isSameAs(resolver.get());

    DefaultLoops.shutdown().join();

    await()
        .atMost(PATIENCE)
        .until(
            () -> {
              System.gc();
              return resolver.refersTo(null);
            });
    System.out.println("collected");
  }
}
