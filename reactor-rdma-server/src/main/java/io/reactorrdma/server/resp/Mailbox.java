package io.reactorrdma.server.resp;

import io.reactorrdma.resp.RespValue;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Pushes on their way to a connection's event loop. Any thread adds; that loop takes. */
final class Mailbox {
  /** About the heap that a value costs beyond its bytes. */
  static final int VALUE_OVERHEAD = 40;

  private record Letter(RespValue value, long size) {}

  private final Queue<Letter> letters = new ConcurrentLinkedQueue<>();
  private final AtomicLong bytes = new AtomicLong();
  private final Clients.Account account;

  Mailbox(Clients.Account account) {
    this.account = account;
  }

  long bytes() {
    return bytes.get();
  }

  void add(RespValue value) {
    long size = sizeOf(value);
    bytes.addAndGet(size);
    letters.add(new Letter(value, size));
    account.add(size);
  }

  @Nullable RespValue poll() {
    Letter letter = letters.poll();
    if (letter == null) {
      return null;
    }
    bytes.addAndGet(-letter.size);
    account.add(-letter.size);
    return letter.value;
  }

  void clear() {
    letters.clear();
  }

  private static long sizeOf(RespValue value) {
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
