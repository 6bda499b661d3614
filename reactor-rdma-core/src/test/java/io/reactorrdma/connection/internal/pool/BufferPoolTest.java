package io.reactorrdma.connection.internal.pool;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.OperatingSystemMXBean;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Child;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.lang.management.ManagementFactory;
import java.util.List;
import org.junit.jupiter.api.Test;

class BufferPoolTest {
  @Test
  void whereTheHeapMayFillAllMemoryThePoolTakesOnlyItsLeast() {
    long all =
        ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getTotalMemorySize();

    try (Child child = Child.java(List.of("-Xms16m", "-Xmx" + 2 * all), BufferPoolTest.class)) {
      assertThat(child.awaitSuccess()).contains("blocks of 8 MiB in all");
    }
  }

  /** Prints how much a default pool lends before it runs dry. */
  public static void main(String[] arguments) {
    VerbsProvider shm = Fabric.shm().provider;
    BufferPool pool =
        Fabric.on(shm.control(), () -> BufferPool.join(shm, (Device) shm, RdmaSettings.defaults()));
    long lent = 0;
    // The pool grows on the control thread, so each take there comes after the growth before it.
    while (Fabric.on(shm.control(), pool::takeBlock) != null) {
      lent += pool.blockBytes;
    }
    System.out.println("blocks of " + (lent >> 20) + " MiB in all");
    System.exit(0);
  }
}
