package io.reactorrdma.verbs.shm;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.channel.Channel;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.Future;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.CmListener;
import io.reactorrdma.verbs.shm.internal.file.ShmFolder;
import io.reactorrdma.verbs.shm.internal.socket.Sockets;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A port, held as a Unix domain socket in the {@link ShmFolder}. Owned by the control thread. */
final class ShmListener implements CmListener {
  private static final String ANY = "any";
  private static final int FREE_PORT_ATTEMPTS = 1000;
  private static final String NETWORK = networkNamespace();
  private static final Logger log = LoggerFactory.getLogger(ShmListener.class);

  private final ShmProvider provider;
  private final ShmFolder folder;
  private final InetSocketAddress address;
  private final BiConsumer<CmId, CmEvent> handler;
  private final Path path;
  private final Future<?> checks;
  private Consumer<String> onLost = why -> {};
  private Channel socket;

  /** Tells this listener's socket from one that another process has since made under its name. */
  private @Nullable String identity;

  private boolean failing;

  private ShmListener(
      ShmProvider provider, InetSocketAddress address, BiConsumer<CmId, CmEvent> handler)
      throws IOException {
    this.provider = provider;
    this.folder = provider.folder();
    this.address = address;
    this.handler = handler;
    this.path = path(folder, address.getPort(), host(address));
    this.socket = listen();
    long everyMs = provider.listenerChecks.toMillis();
    this.checks =
        provider.control().scheduleWithFixedDelay(this::check, everyMs, everyMs, MILLISECONDS);
  }

  private Channel listen() throws IOException {
    Channel listening =
        folder.listen(path, child -> new ShmId(provider).awaitRequest(child, handler));
    identity = ShmFolder.identityOf(path);
    return listening;
  }

  private boolean hasItsName() {
    return identity != null && identity.equals(ShmFolder.identityOf(path));
  }

  /** A socket whose file is deleted hears nothing more, and gets no event that says so. */
  private void check() {
    if (folder.isRemoved()) {
      return;
    }
    try {
      folder.restoreIfDeleted();
      if (!hasItsName()) {
        listenAgain();
      }
      failing = false;
    } catch (Throwable e) {
      if (!failing) {
        log.error("Clients cannot reach {} over shared memory. It will keep trying", describe(), e);
      }
      failing = true;
    }
  }

  private void listenAgain() throws IOException {
    folder.disown(path);
    try (FileChannel lock = folder.lock()) {
      if (isFree(folder, address)) {
        socket.close();
        socket = listen();
        log.warn(
            "The shm socket of {} was deleted, so clients could not connect. It listens again",
            describe());
        return;
      }
    }
    checks.cancel(false);
    onLost.accept("Its shm socket was deleted, and another listener has taken the port");
  }

  private String describe() {
    return NetUtil.toSocketAddressString(address);
  }

  @Override
  public void onLost(Consumer<String> handler) {
    onLost = handler;
  }

  static ShmListener open(
      ShmProvider provider, InetSocketAddress wanted, BiConsumer<CmId, CmEvent> handler)
      throws IOException {
    ShmFolder folder = provider.folder();
    boolean anyPort = wanted.getPort() == 0;
    try (FileChannel lock = folder.lock()) {
      for (int attempt = 0; attempt < (anyPort ? FREE_PORT_ATTEMPTS : 1); attempt++) {
        InetSocketAddress address =
            anyPort ? new InetSocketAddress(wanted.getAddress(), provider.nextPort()) : wanted;
        if (isFree(folder, address)) {
          return new ShmListener(provider, address, handler);
        }
      }
    }
    throw new BindException(
        "shm address %s is already in use. Stop its user, or choose another port"
            .formatted(NetUtil.toSocketAddressString(wanted)));
  }

  /** Returns the socket on which a listener for the address would be. */
  static Path find(ShmFolder folder, InetSocketAddress address) {
    Path exact = path(folder, address.getPort(), host(address));
    return Files.exists(exact) ? exact : path(folder, address.getPort(), ANY);
  }

  private static boolean isFree(ShmFolder folder, InetSocketAddress address) throws IOException {
    int port = address.getPort();
    String rivals = host(address).equals(ANY) ? "*" : "{" + ANY + "," + host(address) + "}";
    try (DirectoryStream<Path> taken =
        Files.newDirectoryStream(folder.root(), name(port, rivals))) {
      for (Path rival : taken) {
        if (Sockets.answers(rival)) {
          return false;
        }
        ShmFolder.remove(rival);
      }
    }
    return true;
  }

  private static String host(InetSocketAddress address) {
    InetAddress ip = address.getAddress();
    return ip.isAnyLocalAddress() ? ANY : NetUtil.bytesToIpAddress(ip.getAddress());
  }

  private static Path path(ShmFolder folder, int port, String host) {
    return folder.root().resolve(name(port, host));
  }

  /** Returns the name of a listener's socket. The host may be a glob. */
  private static String name(int port, String host) {
    return NETWORK + "-" + port + "@" + host;
  }

  /**
   * Returns a name that no other living network namespace has. One that has ended can pass its name
   * on, but its sockets no longer answer. Where there is no {@code /proc}, there is one name.
   */
  private static String networkNamespace() {
    try {
      return Long.toHexString((long) Files.getAttribute(Path.of("/proc/self/ns/net"), "unix:ino"));
    } catch (IOException absent) {
      return "0";
    }
  }

  @Override
  public InetSocketAddress localAddress() {
    return address;
  }

  @Override
  public void close() {
    checks.cancel(false);
    if (folder.disown(path) && hasItsName()) {
      ShmFolder.remove(path);
    }
    socket.close();
  }
}
