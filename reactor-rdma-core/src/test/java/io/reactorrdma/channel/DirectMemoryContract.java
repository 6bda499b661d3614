package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.connection.internal.pool.Arena;
import io.reactorrdma.connection.internal.pool.PoolAllocator;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.testing.Child;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The channels' allocator, in a JVM with the 10 MiB of direct memory that buildpacks allow. */
abstract class DirectMemoryContract {
  private final String provider;

  DirectMemoryContract(String provider) {
    this.provider = provider;
  }

  private String run() {
    // With no explicit collection, the JDK cannot make up for memory that we fail to free.
    List<String> options = List.of("-XX:MaxDirectMemorySize=10M", "-XX:+DisableExplicitGC");
    try (Child child = Child.java(options, Program.class, provider)) {
      return child.awaitSuccess(PATIENCE.multipliedBy(4));
    }
  }

  @Test
  void largeMessagesAreNotCopiedAndTheirMemoryGoesBackWithNoCollection() {
    String output = run();

    assertThat(output).contains("sent in place", "freed");
    assertThat(output.contains("Raise -XX:MaxDirectMemorySize"))
        .as("a warning where the limit costs a copy, in:%n%s", output)
        .isEqualTo(provider.equals("disni"));
  }

  /** Fails unless the allocator serves it. */
  static final class Program extends LaneFixture {
    private Program(Fabric fabric) {
      super(fabric);
    }

    public static void main(String[] arguments) {
      new Program(arguments[0].equals("shm") ? Fabric.shm() : Fabric.disni()).run();
      System.exit(0);
    }

    private void run() {
      connectWithLane(QUIET);
      client.channel.config().setAllocator(PoolAllocator.INSTANCE); // As on a card.
      byte[] bytes = randomBytes(MIB);
      await()
          .pollInSameThread()
          .atMost(PATIENCE)
          .until(() -> copiesOf(client, server, direct(client, bytes)).out() == 0);
      System.out.println("sent in place");

      List<ByteBuf> burst = Stream.generate(() -> direct(client, bytes)).limit(6).toList();
      burst.forEach(buffer -> copiesOf(client, server, buffer));
      done(client.channel.close());
      await().atMost(PATIENCE).until(() -> fabric.open(ResourceTracker.Kind.DOMAIN) == 0);

      assertThat(Arena.SHARED.bytes()).isLessThanOrEqualTo(2 * MIB);
      for (int round = 0; round < 20; round++) {
        Stream.generate(() -> direct(client, bytes)).limit(7).toList().forEach(ByteBuf::release);
      }
      System.out.println("freed");
    }
  }
}
