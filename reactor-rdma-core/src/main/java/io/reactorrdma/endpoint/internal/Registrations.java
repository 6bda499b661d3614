package io.reactorrdma.endpoint.internal;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import io.netty.util.ReferenceCountUtil;
import io.reactorrdma.connection.internal.MemorySource;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.pool.Span;
import io.reactorrdma.endpoint.internal.RegionMemory.Kind;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Segments;
import java.nio.ByteBuffer;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Checks the memory that a user asks to register on an endpoint. Each method throws at once for a
 * bad argument, and returns what registers the memory anew at each call. Thread-safe.
 */
public final class Registrations {
  /** Equal only for the same range of the same object, whatever its {@code equals} says. */
  private record Identity(Object buffer, @Nullable Span span, long start, int length) {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Identity that
          && buffer == that.buffer
          && span == that.span
          && start == that.start
          && length == that.length;
    }

    @Override
    public int hashCode() {
      return System.identityHashCode(buffer);
    }
  }

  private final RcConnection connection;

  public Registrations(RcConnection connection) {
    this.connection = connection;
  }

  public Supplier<CompletableFuture<RegionMemory>> of(RegionSpec spec) {
    Kind kind = requireNonNull(spec, "spec").file() == null ? Kind.ALLOCATED : Kind.PERSISTENT;
    return () -> register(() -> MemorySource.of(spec), spec.access(), kind, () -> {});
  }

  /** Takes what remains of the buffer now. */
  public Supplier<CompletableFuture<RegionMemory>> of(ByteBuffer buffer, Access... access) {
    Set<Access> rights = withImplied(access);
    check(buffer.isDirect(), buffer.isReadOnly(), buffer.remaining(), rights);
    Identity identity = new Identity(buffer, null, buffer.position(), buffer.remaining());
    Segments memory = Segments.checked(buffer.slice(), () -> {});
    Callable<MemorySource> source =
        () -> {
          memory.probe(0); // The JDK refuses memory whose Arena is closed, or is another thread's.
          return MemorySource.of(memory, identity, rights);
        };
    return () -> register(source, rights, Kind.BYTE_BUFFER, () -> {});
  }

  /** Takes the whole capacity of the buffer. */
  public Supplier<CompletableFuture<RegionMemory>> of(ByteBuf buffer, Access... access) {
    Set<Access> rights = withImplied(access);
    check(buffer, rights);
    return () -> retainAndRegister(buffer, rights);
  }

  public Supplier<CompletableFuture<RegionMemory>> of(Path file, Access... access) {
    Set<Access> rights = withImplied(access);
    if (!file.getFileSystem().equals(FileSystems.getDefault())) {
      throw new IllegalArgumentException(
          "Only a file of the default file system can be mapped. Copy " + file + " to one first");
    }
    if (rights.contains(Access.WINDOWS) && !rights.contains(Access.LOCAL_WRITE)) {
      throw new IllegalArgumentException(
          "Linux pins memory for windows as it does for writing, so a file needs LOCAL_WRITE beside WINDOWS");
    }
    return () ->
        register(() -> MemorySource.of(file, rights), rights, Kind.FILE, () -> {})
            .thenApplyAsync(Registrations::load, Signals.offLoop(connection.loop())::emit);
  }

  private static Set<Access> withImplied(Access... access) {
    return RegionSpec.of(1, access).access();
  }

  private CompletableFuture<RegionMemory> register(
      Callable<MemorySource> source, Set<Access> access, Kind kind, Runnable letGo) {
    return connection
        .registrar()
        .register(source, letGo)
        .thenApply(lease -> new RegionMemory(connection, lease, access, kind));
  }

  private static RegionMemory load(RegionMemory file) {
    if (file.lease.acquire()) {
      try {
        file.lease.region().bytes().load();
      } catch (IllegalStateException cutShort) {
        file.lease.close();
        throw cutShort;
      } finally {
        file.lease.release();
      }
    }
    return file;
  }

  private CompletableFuture<RegionMemory> retainAndRegister(ByteBuf buffer, Set<Access> access) {
    check(buffer, access); // It may have been resized since the first check.
    ByteBuf root = rootOf(buffer);
    Identity identity = new Identity(buffer, Span.behind(root), addressOf(root), root.capacity());
    Segments memory =
        Segments.checked(
            buffer.nioBuffer(0, buffer.capacity()).slice(),
            () -> {
              if (buffer.refCnt() == 0
                  || root.capacity() != identity.length
                  || addressOf(root) != identity.start
                  || Span.behind(root) != identity.span) {
                throw new IllegalStateException(
                    "The region's ByteBuf has been resized, or released too often. Close a region before resizing its buffer");
              }
            });
    buffer.retain();
    // Our allocator's memory stays even if the buffer leaves it.
    ReferenceCountUtil.retain(identity.span);
    Runnable release =
        () -> {
          ReferenceCountUtil.safeRelease(identity.span);
          ReferenceCountUtil.safeRelease(buffer);
        };
    return register(
        () -> MemorySource.of(memory, identity, access), access, Kind.BYTE_BUF, release);
  }

  /** Returns the buffer that owns the memory of a slice, a duplicate or a wrapper. */
  private static ByteBuf rootOf(ByteBuf buffer) {
    ByteBuf inner = buffer instanceof CompositeByteBuf ? null : buffer.unwrap();
    return inner == null ? buffer : rootOf(inner);
  }

  /** Where Netty knows no addresses, the JDK itself refuses to touch memory that has been freed. */
  private static long addressOf(ByteBuf buffer) {
    return buffer.hasMemoryAddress() ? buffer.memoryAddress() : 0;
  }

  /** Throws unless the buffer is of a kind that can be registered with these rights. */
  private static void check(ByteBuf buffer, Set<Access> access) {
    ByteBuf root = rootOf(buffer);
    if (root instanceof CompositeByteBuf || buffer.nioBufferCount() > 1) {
      throw new IllegalArgumentException(
          "A composite buffer cannot be registered. Register its components, and join them with WorkRequest.and");
    }
    check(buffer.isDirect(), buffer.isReadOnly(), buffer.capacity(), access);
    // A device would go on using the memory that the buffer had freed by growing.
    if (root.maxCapacity() > root.capacity() && Span.behind(buffer) == null) {
      throw new IllegalArgumentException(
          "A ByteBuf that can grow can move, so it cannot be registered. Allocate it with directBuffer(length, length)");
    }
  }

  private static void check(boolean direct, boolean readOnly, int length, Set<Access> access) {
    if (!direct) {
      throw new IllegalArgumentException(
          "A heap buffer cannot be registered, as the garbage collector moves it. Use a direct buffer, or copy to a region");
    }
    if (length == 0) {
      throw new IllegalArgumentException(
          "An empty buffer cannot be registered. A ByteBuffer counts from its position to its limit");
    }
    // Linux pins memory for windows as it does for writing.
    if (readOnly && (access.contains(Access.LOCAL_WRITE) || access.contains(Access.WINDOWS))) {
      throw new IllegalArgumentException(
          "A read-only buffer takes no right but REMOTE_READ, not " + access);
    }
  }
}
