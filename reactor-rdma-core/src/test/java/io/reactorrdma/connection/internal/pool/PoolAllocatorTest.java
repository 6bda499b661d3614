package io.reactorrdma.connection.internal.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.util.IllegalReferenceCountException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class PoolAllocatorTest {
  private final Arena arena = new Arena(1024, 64, 4096);
  private final PoolAllocator allocator =
      new PoolAllocator(arena, 100, UnpooledByteBufAllocator.DEFAULT);

  @Test
  void smallBuffersAndThosePastTheLimitAreNettys() {
    List<ByteBuf> buffers = Stream.of(99, 100, 3072, 1024).map(allocator::directBuffer).toList();

    assertThat(buffers)
        .map(buffer -> Span.behind(buffer) != null)
        .containsExactly(false, true, true, false);
    assertThat(arena.bytes()).isEqualTo(4096);
    buffers.forEach(ByteBuf::release);
    assertThat(arena.bytes()).as("what is kept with no pool open").isLessThanOrEqualTo(2048);
  }

  @Test
  void aChunkIsFreedOnceItIsNeitherLentNorSpareNorRegistered() {
    List<ByteBuf> buffers = Stream.generate(() -> allocator.directBuffer(1024)).limit(4).toList();
    List<Chunk> chunks = buffers.stream().map(buffer -> Span.behind(buffer).chunk).toList();
    List<Chunk> freed = new ArrayList<>();
    for (Chunk chunk : chunks) {
      Runnable free = chunk.free;
      chunk.free =
          () -> {
            free.run();
            freed.add(chunk);
          };
    }
    assertThat(chunks.get(3).tryRetain()).as("a registration").isTrue();

    buffers.forEach(ByteBuf::release);
    assertThat(freed).containsExactly(chunks.get(2));
    chunks.get(3).release();
    assertThat(freed).containsExactly(chunks.get(2), chunks.get(3));
    assertThat(chunks.get(3).tryRetain()).isFalse();

    arena.keepNothing();
    assertThat(freed).containsExactlyInAnyOrderElementsOf(chunks);
  }

  @Test
  void aBurstPastTheLimitIsNotForRegisteringAndAllButTheSpareOfItGoesBack() {
    Arena small = Arena.within(10 << 20);
    PoolAllocator large = new PoolAllocator(small, 100, UnpooledByteBufAllocator.DEFAULT);

    List<ByteBuf> burst = Stream.generate(() -> large.directBuffer(1 << 20)).limit(9).toList();

    assertThat(burst).filteredOn(buffer -> Span.behind(buffer).chunk.portable).hasSize(5);
    assertThat(large.tryAllocate(4096)).isNull();
    assertThat(small.bytes()).isEqualTo(9 << 20);
    burst.forEach(ByteBuf::release);
    assertThat(small.bytes()).isLessThanOrEqualTo(3 << 20);
    small.keepNothing();
    assertThat(small.bytes()).isZero();
  }

  @Test
  void aViewKnowsWhereItsBytesLie() {
    ByteBuf first = allocator.directBuffer(100);
    ByteBuf second = allocator.directBuffer(200);
    ByteBuf view = second.slice(10, 100).slice(5, 50).asReadOnly();

    assertThat(Span.behind(view).offsetOf(view, 2)).isEqualTo(128 + 17);
    first.release();
    second.release();
  }

  @Test
  void aBufferBehavesAsOneOfNettys() {
    compareWithNettys(40);
  }

  @Test
  @Tag("full")
  void soItDoesInManyRuns() {
    compareWithNettys(200);
  }

  private void compareWithNettys(int runs) {
    Random random = new Random(2);
    for (int run = 0; run < runs; run++) {
      ByteBuf ours = allocator.directBuffer(128);
      ByteBuf nettys = UnpooledByteBufAllocator.DEFAULT.directBuffer(ours.capacity());
      for (int step = 0; step < 40; step++) {
        long value = random.nextLong();
        byte[] some = new byte[random.nextInt(200)];
        random.nextBytes(some);
        List<Function<ByteBuf, Object>> steps =
            List.of(
                b -> b.writeByte((int) value).writeShort((int) value).writeShortLE((int) value),
                b -> b.writeMedium((int) value).writeMediumLE((int) value).writeInt((int) value),
                b -> b.writeIntLE((int) value).writeLong(value).writeLongLE(value),
                b -> b.writeBytes(some).writeBytes(ByteBuffer.wrap(some)),
                b -> b.writeBytes(Unpooled.wrappedBuffer(some)),
                b -> b.writeBytes(b, 0, Math.min(b.writerIndex(), some.length)),
                b -> List.of(b.readByte(), b.readShort(), b.readShortLE(), b.readMedium()),
                b -> List.of(b.readMediumLE(), b.readInt(), b.readIntLE()),
                b -> List.of(b.readLong(), b.readLongLE()),
                b -> Unpooled.buffer().writeBytes(b, some.length),
                b -> b.nioBuffer(),
                b -> b.discardReadBytes(),
                b -> b.capacity(some.length % 7 == 0 ? 0 : some.length));
        Function<ByteBuf, Object> next = steps.get(random.nextInt(steps.size()));

        assertThat(outcome(next, ours)).isEqualTo(outcome(next, nettys));
        assertThat(ours.readerIndex()).isEqualTo(nettys.readerIndex());
        ByteBuf copy = ours.copy();
        assertThat(ByteBufUtil.getBytes(copy)).isEqualTo(ByteBufUtil.getBytes(nettys));
        copy.release();
      }
      ours.release();
      nettys.release();
      assertThatThrownBy(() -> ours.getBytes(0, new byte[0]))
          .isInstanceOf(IllegalReferenceCountException.class);
    }
    assertThat(allocator.tryAllocate(4096).release()).as("all of it is free again").isTrue();
  }

  private static Object outcome(Function<ByteBuf, Object> step, ByteBuf buffer) {
    try {
      return step.apply(buffer);
    } catch (IndexOutOfBoundsException e) {
      return e.getClass();
    }
  }

  @Test
  void buffersThatComeGoAndGrowNeverOverlap() {
    Random random = new Random(1);
    Map<Integer, ByteBuf> open = new HashMap<>();
    for (int step = 0; step < 5000; step++) {
      int mark = random.nextInt(12);
      ByteBuf buffer =
          open.computeIfAbsent(mark, unused -> allocator.directBuffer(random.nextInt(700)));
      byte[] more = new byte[random.nextInt(300)];
      Arrays.fill(more, (byte) mark);
      assertThat(buffer.writeBytes(more).forEachByte(value -> value == mark)).isEqualTo(-1);
      if (random.nextInt(3) == 0) {
        open.remove(mark).release();
      }
    }
    open.values().forEach(ByteBuf::release);
    assertThat(allocator.tryAllocate(4096).release()).as("all of it is free again").isTrue();
  }
}
