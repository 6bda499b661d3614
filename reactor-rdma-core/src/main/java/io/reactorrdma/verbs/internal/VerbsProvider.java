package io.reactorrdma.verbs.internal;

import io.netty.channel.EventLoop;
import io.reactorrdma.internal.counters.Owners;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RdmaProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The root of the provider interface.
 *
 * <p>Two kinds of thread use a provider. Slow verbs (the connection manager; creating and
 * destroying anything) run on its {@linkplain #control() control thread}, which is the default for
 * every method in this package. Posting and polling run on the I/O loop that watches the completion
 * queue, and those methods say so.
 */
public interface VerbsProvider extends RdmaProvider {
  /** Returns the thread for slow verbs. Any thread may call this. */
  EventLoop control();

  /** Any thread: runs a slow verb on the control thread. */
  default <T> CompletableFuture<T> submit(Callable<T> verb) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Runnable finished = tracker().owners().add(() -> {});
    control()
        .execute(
            () -> {
              try {
                result.complete(verb.call());
              } catch (Throwable e) {
                result.completeExceptionally(e);
              } finally {
                finished.run();
              }
            });
    return result;
  }

  /**
   * Any thread: has the control thread release what the provider itself holds, and then end.
   * Nothing may {@linkplain Owners own} a handle. The next use starts a new thread.
   */
  default CompletableFuture<Void> stop() {
    return CompletableFuture.completedFuture(null);
  }

  /** Returns the counts of open handles. Any thread may call this. */
  ResourceTracker tracker();

  /** Returns how many bytes the system lets this provider pin, or the largest long for no limit. */
  default long pinLimit() {
    return Long.MAX_VALUE;
  }

  /** Returns how much of {@link #pinLimit} all the code in this process has taken, if known. */
  default long pinnedByProcess() {
    return 0;
  }

  /** Returns how many more bytes the system could give to regions, if it limits that. */
  default long freeBytes() throws IOException {
    return Long.MAX_VALUE;
  }

  /** Lowers the process's memlock limit for good, and gives up any privilege to exceed it. */
  default void enforcePinLimit(long bytes) throws IOException {
    throw new RdmaException("The " + name() + " provider pins nothing, so memlock does not apply");
  }

  /**
   * Returns a thread on which a region of this size may be made and closed, if that would hold the
   * control thread up for long; or else null.
   */
  default @Nullable Executor executorFor(long bytes) {
    return null;
  }

  /** Returns the ports of all devices that can be opened. */
  default List<Port> ports() throws IOException {
    return List.of();
  }

  /** Returns the addresses of the devices whose links are up, IPv4 first. It may be 1 s old. */
  default List<Card> cards() {
    return List.of();
  }

  /** Returns, for each device that cannot be opened, the reason. */
  default List<IOException> deviceFaults() throws IOException {
    return List.of();
  }

  /** Creates the identifier of an outgoing connection. */
  CmId newId() throws IOException;

  /** Listens. The handler owns each identifier it is given, along with the request event. */
  CmListener listen(
      InetSocketAddress address, int backlog, int trafficClass, BiConsumer<CmId, CmEvent> handler)
      throws IOException;
}
