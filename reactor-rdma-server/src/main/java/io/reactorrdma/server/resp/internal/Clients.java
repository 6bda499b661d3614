package io.reactorrdma.server.resp.internal;

import io.reactorrdma.resp.internal.HandshakeErrors;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** The connections of one handler, over all its listeners, and their memory. Thread-safe. */
public final class Clients {
  public final Limits limits;
  public final LongAdder commands = new LongAdder();
  public final LongAdder rejected = new LongAdder();
  public final LongAdder dropped = new LongAdder();

  private final Set<ClientChannel> connections = new LinkedHashSet<>();
  private final AtomicLong lastId = new AtomicLong();
  private final AtomicLong bufferedBytes = new AtomicLong();
  private boolean closed;

  public Clients(Limits limits) {
    this.limits = limits;
  }

  long nextId() {
    return lastId.incrementAndGet();
  }

  public long everConnected() {
    return lastId.get();
  }

  public long bufferedBytes() {
    return bufferedBytes.get();
  }

  /** Admits a connection and returns null, or returns the error that refuses it. */
  synchronized @Nullable String admit(ClientChannel connection) {
    if (closed || connections.size() >= limits.maxClients()) {
      rejected.increment();
      return closed ? HandshakeErrors.SHUTTING_DOWN : HandshakeErrors.TOO_MANY_CLIENTS;
    }
    connections.add(connection);
    return null;
  }

  synchronized void remove(ClientChannel connection) {
    connections.remove(connection);
  }

  public synchronized List<ClientChannel> list() {
    return List.copyOf(connections);
  }

  /** Admits no more, and returns those that are connected. */
  public synchronized List<ClientChannel> close() {
    closed = true;
    return list();
  }

  /** The connection that holds most pays, not the one that happened to cross the limit. */
  private void shed() {
    while (true) {
      ClientChannel largest = null;
      long most = 0;
      synchronized (this) {
        if (bufferedBytes.get() <= limits.maxBufferedBytes()) {
          return;
        }
        for (ClientChannel connection : connections) {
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
  public final class Account {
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

    public synchronized long held() {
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
