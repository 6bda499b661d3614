package io.reactorrdma.verbs.shm.internal.memory;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.verbs.internal.Piece;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.Segments;
import io.reactorrdma.verbs.internal.Work;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Copies to and from the local bytes of a request, in however many pieces they lie. */
public final class LocalBytes {
  private LocalBytes() {}

  /** Returns whether a queue pair of {@code domain} may use them all with {@code right}. */
  public static boolean allow(Work work, int domain, int right) {
    if (work.pieces == null) {
      return allows(work.region, work.offset, work.length, domain, right);
    }
    for (Piece piece : work.pieces) {
      boolean needsRegion = piece.region() != null || right != RegionFile.REGISTERED;
      if (needsRegion && !allows(piece.region(), piece.offset(), piece.length(), domain, right)) {
        return false;
      }
    }
    return true;
  }

  private static boolean allows(
      @Nullable Region region, long offset, int length, int domain, int right) {
    return region instanceof ShmRegion own && own.file.allows(domain, right, offset, length);
  }

  /**
   * Copies {@code length} of the request's bytes, from position {@code skip}, to {@code at} in
   * {@code target}. With an executor, long pieces may use the {@link StreamingCopy}.
   */
  public static void gather(
      Work work, int skip, int length, Segments target, long at, @Nullable Executor control) {
    if (work.pieces == null) {
      target.put(at, requireNonNull(work.region).bytes(), work.offset + skip, length);
      return;
    }
    forEachPart(
        work.pieces,
        skip,
        length,
        (piece, within, done, count) -> {
          ByteBuf buffer = piece.buffer();
          if (buffer == null) {
            target.put(
                at + done, requireNonNull(piece.region()).bytes(), piece.offset() + within, count);
            return;
          }
          ByteBuffer to = target.slice(at + done, count);
          int from = piece.index() + within;
          if (control == null || !StreamingCopy.tryCopy(buffer, from, to, 0, count, control)) {
            buffer.getBytes(from, to);
          }
        });
  }

  /** Copies {@code length} bytes from {@code at} in {@code source} to position {@code skip}. */
  public static void scatter(Work work, int skip, int length, Segments source, long at) {
    if (work.pieces == null) {
      requireNonNull(work.region).bytes().put(work.offset + skip, source, at, length);
      return;
    }
    forEachPart(
        work.pieces,
        skip,
        length,
        (piece, within, done, count) ->
            requireNonNull(piece.region())
                .bytes()
                .put(piece.offset() + within, source, at + done, count));
  }

  private interface Part {
    /** Copies {@code count} bytes at {@code within} the piece, which follow {@code done} others. */
    void copy(Piece piece, int within, int done, int count);
  }

  private static void forEachPart(List<Piece> pieces, int skip, int length, Part part) {
    int within = skip;
    int done = 0;
    for (Piece piece : pieces) {
      int count = Math.min(piece.length() - within, length - done);
      if (count > 0) {
        part.copy(piece, within, done, count);
        done += count;
      }
      within = Math.max(0, within - piece.length());
    }
  }
}
