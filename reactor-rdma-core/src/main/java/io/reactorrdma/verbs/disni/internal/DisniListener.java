package io.reactorrdma.verbs.disni.internal;

import io.netty.util.NetUtil;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CmEventType;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.CmListener;
import java.io.IOException;
import java.net.BindException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A listening address. As on TCP in Java, either wildcard takes both IPv4 and IPv6; that takes an
 * identifier for each family, since iWARP's drivers cannot take IPv4 on an IPv6 address. Owned by
 * the control thread.
 */
final class DisniListener implements CmListener {
  private static final Logger log = LoggerFactory.getLogger(DisniListener.class);
  private static final int COMMON_PORT_ATTEMPTS = 16;
  private static final long RETRY_SECONDS = 1;

  private final DisniProvider provider;
  private final int backlog;
  private final int trafficClass;
  private final BiConsumer<CmId, CmEvent> requests;
  private final List<DisniId> ids = new ArrayList<>();
  private final InetSocketAddress address;
  private Consumer<String> onLost = why -> {};
  private @Nullable Future<?> retry;

  DisniListener(
      DisniProvider provider,
      InetSocketAddress wanted,
      int backlog,
      int trafficClass,
      BiConsumer<CmId, CmEvent> requests)
      throws IOException {
    this.provider = provider;
    this.backlog = backlog;
    this.trafficClass = trafficClass;
    this.requests = requests;
    this.address = wanted.getAddress().isAnyLocalAddress() ? listenOnBoth(wanted) : listen(wanted);
  }

  private InetSocketAddress listenOnBoth(InetSocketAddress wanted) throws IOException {
    for (int attempt = 1; ; attempt++) {
      InetSocketAddress bound = listen(wanted);
      boolean ipv6 = wanted.getAddress() instanceof Inet6Address;
      try {
        if (ipv6 || !NetUtil.isIpV4StackPreferred()) {
          listen(SocketAddresses.wildcard(!ipv6, bound.getPort()));
        }
        return bound;
      } catch (BindException taken) {
        close();
        if (wanted.getPort() != 0 || attempt == COMMON_PORT_ATTEMPTS) {
          throw taken;
        }
      } catch (IOException e) {
        log.info("{} takes only its own address family: {}", name(bound), e.getMessage());
        return bound;
      }
    }
  }

  private InetSocketAddress listen(InetSocketAddress at) throws IOException {
    DisniId id = provider.newId();
    try {
      id.listen(at, backlog, trafficClass, requests);
      id.onEvent(this::happened);
      InetSocketAddress bound = id.localAddress();
      ids.add(id);
      return bound;
    } catch (IOException | RuntimeException e) {
      id.close();
      throw e;
    }
  }

  private void happened(CmEvent event) {
    if (event.type() == CmEventType.DEVICE_REMOVAL) {
      onLost.accept("Its RDMA device was removed");
    } else if (event.type() == CmEventType.ADDRESS_CHANGE) {
      // A wildcard is bound to no interface, and never gets this event.
      log.warn("The interface of {} has failed over, so it listens again", name(address));
      close();
      listenAgain(true);
    }
  }

  private void listenAgain(boolean first) {
    try {
      listen(address);
    } catch (IOException e) {
      if (first) {
        log.warn("{} cannot listen yet, and keeps trying: {}", name(address), e.getMessage());
      }
      retry =
          provider.control().schedule(() -> listenAgain(false), RETRY_SECONDS, TimeUnit.SECONDS);
    }
  }

  private static String name(InetSocketAddress at) {
    return NetUtil.toSocketAddressString(at);
  }

  @Override
  public InetSocketAddress localAddress() {
    return address;
  }

  @Override
  public void onLost(Consumer<String> handler) {
    onLost = handler;
  }

  @Override
  public void close() {
    if (retry != null) {
      retry.cancel(false);
    }
    ids.forEach(DisniId::close);
    ids.clear();
  }
}
