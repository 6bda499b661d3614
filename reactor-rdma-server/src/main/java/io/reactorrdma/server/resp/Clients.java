package io.reactorrdma.server.resp;

import io.reactorrdma.resp.internal.HandshakeErrors;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** The connections of one handler, over all its listeners, and their memory. Thread-safe. */
final class Clients {
  final Limits limits;
  final LongAdder commands = new LongAdder();
  final LongAdder rejected = new LongAdder();
  final LongAdder dropped = new LongAdder();

  private final Set<RespConnection> connections = new LinkedHashSet<>();
  private final AtomicLong lastId = new AtomicLong();
  private final AtomicLong bufferedBytes = new AtomicLong();
  private boolean closed;

  Clients(Limits limits) {
    this.limits = limits;
  }

  long nextId() {
    return lastId.incrementAndGet();
  }

  long everConnected() {
    return lastId.get();
  }

  long bufferedBytes() {
    return bufferedBytes.get();
  }

  /** Admits a connection and returns null, or returns the error that refuses it. */
  synchronized @Nullable String admit(RespConnection connection) {
    if (closed || connections.size() >= limits.maxClients()) {
      rejected.increment();
      return closed ? HandshakeErrors.SHUTTING_DOWN : HandshakeErrors.TOO_MANY_CLIENTS;
    }
    connections.add(connection);
    return null;
  }

  synchronized void remove(RespConnection connection) {
    connections.remove(connection);
  }

  synchronized List<RespConnection> list() {
    return new ArrayList<>(connections);
  }

  /** Admits no more, and returns those that are connected. */
  synchronized List<RespConnection> close() {
    closed = true;
    return list();
  }

  /** The connection that holds most pays, not the one that happened to cross the limit. */
  private void shed() {
    while (true) {
      RespConnection largest = null;
      long most = 0;
      synchronized (this) {
        if (bufferedBytes.get() <= limits.maxBufferedBytes()) {
          return;
        }
        for (RespConnection connection : connections) {
          long held = connection.account.held();
          if (held > most) {
            most = held;
            largest = connection;
          }
        }
        if (largest == null) {
          return;
        }
        largest.account.close();
      }
      largest.drop(
          "it held the most ("
              + most
              + " bytes) when all clients' buffers passed maxBufferedBytes, "
              + limits.maxBufferedBytes());
    }
  }

  /** One connection's share of the buffered bytes. Thread-safe. */
  final class Account {
    private long held;
    private volatile boolean closed;

    /** Records a change, which may get this or another connection dropped. */
    void add(long bytes) {
      long total;
      synchronized (this) {
        if (closed) {
          return;
        }
        held += bytes;
        total = bufferedBytes.addAndGet(bytes);
      }
      if (bytes > 0 && total > limits.maxBufferedBytes()) {
        shed();
      }
    }

    synchronized long held() {
      return held;
    }

    boolean isClosed() {
      return closed;
    }

    synchronized void close() {
      closed = true;
      bufferedBytes.addAndGet(-held);
      held = 0;
    }
  }
}
