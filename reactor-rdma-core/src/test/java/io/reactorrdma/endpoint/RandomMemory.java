package io.reactorrdma.endpoint;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.verbs.Access;
import java.nio.ByteBuffer;
import java.util.Random;
import reactor.core.publisher.Mono;

/** Registers memory of a random kind, for {@link Chaos}. */
final class RandomMemory {
  /** Many endpoints register it, so those that share registrations meet on it. */
  private static final ByteBuffer COMMON = ByteBuffer.allocateDirect(8192);

  private RandomMemory() {}

  static Mono<MemoryRegion> register(
      RdmaEndpoint endpoint, int length, Access[] rights, Random random) {
    return switch (random.nextInt(5)) {
      case 0 -> endpoint.register(COMMON, Access.values());
      case 1 -> endpoint.register(ByteBuffer.allocateDirect(length), rights);
      // The region is left with the only reference, so a release too early would free the memory.
      case 2 ->
          Mono.using(
              () -> Unpooled.directBuffer(length, length),
              buffer -> endpoint.register(buffer, rights),
              ByteBuf::release);
      default -> endpoint.register(length, rights);
    };
  }
}
