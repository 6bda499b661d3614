package io.reactorrdma.verbs.shm;

import io.netty.channel.EventLoop;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.AbstractProvider;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.CmListener;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.Piece;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.shm.internal.file.ShmFolder;
import io.reactorrdma.verbs.shm.internal.memory.RegionSweeper;
import io.reactorrdma.verbs.shm.internal.queue.ShmCompletionQueue;
import io.reactorrdma.verbs.shm.internal.queue.ShmDomain;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.time.Duration;
import java.util.EnumSet;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The provider for shared memory. Internal. Its state belongs to its control thread. */
public final class ShmProvider extends AbstractProvider implements Device {
  private static final int MAX_COMPLETIONS = 1 << 24;
  private static final Capabilities CAPABILITIES =
      new Capabilities(
          "shm",
          Capabilities.Transport.SHARED_MEMORY,
          EnumSet.complementOf(EnumSet.of(DeviceFeature.ON_DEMAND_PAGING)),
          /* maxInline= */ 0,
          /* maxScatterGather= */ Piece.MOST,
          /* maxReadScatterGather= */ Piece.MOST,
          /* maxDepth= */ Integer.MAX_VALUE,
          MAX_COMPLETIONS,
          /* maxDomains= */ Integer.MAX_VALUE,
          /* completionVectors= */ 1,
          /* pinsQueues= */ false);
  private static final int FIRST_EPHEMERAL_PORT = 32768;
  private static final int LAST_EPHEMERAL_PORT = 60999;

  /** How often a listener looks for its socket. */
  final Duration listenerChecks;

  private final RegionSweeper sweeper = new RegionSweeper();
  private @Nullable ShmFolder folder;
  private int lastPort =
      ThreadLocalRandom.current().nextInt(FIRST_EPHEMERAL_PORT, LAST_EPHEMERAL_PORT);

  /** For {@link java.util.ServiceLoader}. It starts nothing. */
  public ShmProvider() {
    this(Duration.ofSeconds(2));
  }

  ShmProvider(Duration listenerChecks) {
    this.listenerChecks = listenerChecks;
  }

  @Override
  public String name() {
    return "shm";
  }

  @Override
  public @Nullable Throwable unavailabilityCause() {
    try {
      ShmFolder.sharedRoot();
      return null;
    } catch (IOException e) {
      return e;
    }
  }

  @Override
  protected void release() {
    if (folder != null) {
      folder.close();
      folder = null;
    }
  }

  @Override
  public long freeBytes() throws IOException {
    return folder().root().toFile().getUsableSpace();
  }

  @Override
  public CmId newId() {
    return new ShmId(this);
  }

  @Override
  public CmListener listen(
      InetSocketAddress address, int backlog, int trafficClass, BiConsumer<CmId, CmEvent> handler)
      throws IOException {
    checkLocal(address);
    return ShmListener.open(this, address, handler);
  }

  @Override
  public Capabilities capabilities() {
    return CAPABILITIES;
  }

  @Override
  public ProtectionDomain allocateDomain() throws IOException {
    return new ShmDomain(this, folder(), sweeper);
  }

  @Override
  public CompletionQueue createCompletionQueue(EventLoop loop, int entries, int vector) {
    return new ShmCompletionQueue(this, loop, entries);
  }

  /** Returns this process's folder, having made it again if someone has deleted it. */
  ShmFolder folder() throws IOException {
    if (folder == null) {
      folder = new ShmFolder(control());
    }
    folder.restoreIfDeleted();
    return folder;
  }

  int nextPort() {
    lastPort = lastPort == LAST_EPHEMERAL_PORT ? FIRST_EPHEMERAL_PORT : lastPort + 1;
    return lastPort;
  }

  static void checkLocal(InetSocketAddress address) throws IOException {
    InetAddress ip = address.getAddress();
    if (!ip.isLoopbackAddress()
        && !ip.isAnyLocalAddress()
        && NetworkInterface.getByInetAddress(ip) == null) {
      throw new RdmaException(
          "The shm provider works within one host, and %s is not this one. Use a loopback address, or the disni provider"
              .formatted(ip.getHostAddress()));
    }
  }
}
