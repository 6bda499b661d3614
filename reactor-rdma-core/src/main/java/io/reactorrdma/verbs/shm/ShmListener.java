package io.reactorrdma.verbs.shm;

import io.netty.channel.Channel;
import io.netty.util.NetUtil;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.CmListener;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BiConsumer;

/** A port, held as a Unix domain socket named {@code PORT@ADDRESS}. Owned by the control thread. */
final class ShmListener implements CmListener {
  private static final String ANY = "any";
  private static final int FREE_PORT_ATTEMPTS = 1000;

  private final ShmFolder folder;
  private final InetSocketAddress address;
  private final Path path;
  private final Channel socket;

  private ShmListener(
      ShmProvider provider, InetSocketAddress address, BiConsumer<CmId, CmEvent> handler)
      throws IOException {
    this.folder = provider.folder();
    this.address = address;
    this.path = path(folder, address.getPort(), host(address));
    this.socket =
        Sockets.listen(
            provider.control(), path, child -> ShmId.awaitRequest(provider, child, handler));
    folder.listeners().add(path);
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
        Files.newDirectoryStream(folder.root(), port + "@" + rivals)) {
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
    return folder.root().resolve(port + "@" + host);
  }

  @Override
  public InetSocketAddress localAddress() {
    return address;
  }

  @Override
  public void close() {
    if (folder.listeners().remove(path)) {
      ShmFolder.remove(path);
    }
    socket.close();
  }
}
