package io.reactorrdma.server.resp;

import io.reactorrdma.resp.RespValue;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/** Pushes on their way to a connection's event loop. Any thread adds; that loop takes. */
final class PushQueue {
  /** About the heap that a value costs beyond its bytes. */
  static final int VALUE_OVERHEAD = 40;

  private record Entry(RespValue value, long size, Context sender) {}

  private final Queue<Entry> entries = new ConcurrentLinkedQueue<>();
  private final AtomicLong bytes = new AtomicLong();
  private final Clients.Account account;

  PushQueue(Clients.Account account) {
    this.account = account;
  }

  long bytes() {
    return bytes.get();
  }

  /** Queues a push. If the client never gets it, the discard hook in {@code sender} does. */
  void add(RespValue value, Context sender) {
    if (account.isClosed()) {
      Operators.onDiscard(value, sender);
      return;
    }
    long size = sizeOf(value);
    bytes.addAndGet(size);
    entries.add(new Entry(value, size, sender));
    account.add(size);
    if (account.isClosed()) {
      // The loop may have cleared the queue just before this entry came.
      clear();
    }
  }

  @Nullable RespValue poll() {
    Entry entry = entries.poll();
    if (entry == null) {
      return null;
    }
    bytes.addAndGet(-entry.size);
    account.add(-entry.size);
    return entry.value;
  }

  void clear() {
    for (Entry entry; (entry = entries.poll()) != null; ) {
      Operators.onDiscard(entry.value, entry.sender);
    }
  }

  /** Also copies the bytes of each view, so that a queued value needs no buffer. */
  static long sizeOf(RespValue value) {
    long size = VALUE_OVERHEAD;
    if (value instanceof RespValue.Attributed attributed) {
      size += sizeOf(attributed.attributes()) + sizeOf(attributed.value());
    } else if (value instanceof RespValue.Push
        || value instanceof RespValue.Array
        || value instanceof RespValue.SetValue
        || value instanceof RespValue.MapValue) {
      for (RespValue element : value.asList()) {
        size += sizeOf(element);
      }
    } else if (!(value instanceof RespValue.Int || value instanceof RespValue.Null)) {
      size += value.asBytes().length;
    }
    return size;
  }
}
