package io.reactorrdma.verbs.shm.internal.queue;

import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.internal.memory.ProcessLimit;
import io.reactorrdma.verbs.shm.internal.socket.PeerSocket;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells a peer that is not scanning a queue pair that it has news: through the peer's {@link
 * ReadyFile} once that is mapped, and until then on the socket. Owned by the I/O loop, but where a
 * method says not.
 */
final class Notifier {
  private static final Logger log = LoggerFactory.getLogger(Notifier.class);

  /** A peer's file, which all connections to its queue share. The control thread's. */
  private static final class Shared {
    final Path path;
    final ReadyFile file;
    int users;

    Shared(Path path) throws IOException {
      this.path = path;
      this.file = ReadyFile.open(path);
    }
  }

  private static final Map<Path, Shared> MAPPED = new ConcurrentHashMap<>();

  private final ShmDomain domain;
  private final long process;
  private final QueueFile peer;
  private final PeerSocket socket;
  private volatile @Nullable Shared shared;
  private boolean asked;
  private boolean closed; // The control thread's.

  Notifier(ShmDomain domain, long process, QueueFile peer, PeerSocket socket) {
    this.domain = domain;
    this.process = process;
    this.peer = peer;
    this.socket = socket;
  }

  void notifyIfWanted() {
    if (!peer.takeNewsWanted()) {
      return;
    }
    Shared mapped = shared;
    if (mapped != null && mapped.file.mark(peer.readySlot())) {
      return;
    }
    socket.wakePeer();
    int number = peer.readyFile();
    if (!asked && number != 0) {
      asked = true;
      Loops.offer(domain.provider.control(), () -> map(domain.folder.queueFile(process, number)));
    }
  }

  private void map(Path path) {
    Shared found = MAPPED.get(path);
    if (closed || (found == null && !ProcessLimit.MAPPINGS.hasRoom(1))) {
      return;
    }
    try {
      found = found == null ? new Shared(path) : found;
      found.users++;
      MAPPED.put(path, found);
      shared = found;
    } catch (IOException e) {
      log.debug("An shm peer is still woken through its socket", e);
    }
  }

  /** Control thread. */
  void close() {
    closed = true;
    Shared mapped = shared;
    if (mapped != null && --mapped.users == 0) {
      MAPPED.remove(mapped.path);
      mapped.file.close();
    }
  }
}
