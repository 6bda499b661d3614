package io.reactorrdma.verbs.disni.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.netty.channel.epoll.Epoll;
import io.netty.util.NetUtil;
import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.internal.LibraryThreads;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.internal.loop.DescriptorWatch;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CmEventType;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.AbstractProvider;
import io.reactorrdma.verbs.internal.Card;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.CmListener;
import io.reactorrdma.verbs.internal.Port;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The provider for real RDMA. Internal. Its state belongs to its control thread. */
public final class DisniProvider extends AbstractProvider {
  private static final Logger log = LoggerFactory.getLogger(DisniProvider.class);

  private static final CmEventType[] EVENT_TYPES = CmEventType.values();

  /** Pinning takes time in proportion to the size, and every connect needs the control thread. */
  private static final int LARGE_REGION_BYTES = 1 << 20;

  private static final Pattern PINNED = Pattern.compile("(?m)^VmPin:\\s*(\\d+) kB");

  // Its queue holds one task for each large region that the budget has admitted. The thread ends
  // so soon that a shutdown need not know of it.
  private final Executor registrar =
      new ThreadPoolExecutor(
          0,
          1,
          100,
          TimeUnit.MILLISECONDS,
          new LinkedTransferQueue<>(),
          task -> LibraryThreads.adopt(new Thread(task, "reactor-rdma-disni-pin")));

  final DeviceList devices = new DeviceList(this);
  private final CardList cards = new CardList(this);

  /**
   * DiSNI's channel has such a map too, but never forgets an identifier, so ours stay out of it.
   */
  private final Map<Long, DisniId> ids = new HashMap<>();

  /** Closed identifiers whose peers have yet to answer the disconnect, with their deadlines. */
  final Map<DisniId, Future<?>> disconnecting = new HashMap<>();

  private DisniVerbs.@Nullable Handle events;
  private @Nullable DescriptorWatch eventWatch;

  /** For {@link java.util.ServiceLoader}. It starts nothing. */
  public DisniProvider() {}

  @Override
  public String name() {
    return "disni";
  }

  @Override
  public @Nullable Throwable unavailabilityCause() {
    try {
      checkAvailable();
      return null;
    } catch (RdmaException e) {
      return e;
    }
  }

  private static void checkAvailable() throws RdmaException {
    NativeLibrary.load();
    if (Native.deviceNames(true).isEmpty()) {
      String others = Native.deviceNames(false);
      throw others.isEmpty() ? LoadFailures.noDevice() : LoadFailures.noConnections(others);
    }
    if (!Epoll.isAvailable()) {
      throw LoadFailures.noEpoll(Epoll.unavailabilityCause());
    }
  }

  @Override
  protected void release() {
    List.copyOf(disconnecting.keySet()).forEach(DisniId::destroy);
    if (events != null) {
      requireNonNull(eventWatch).close();
      Errors.release("the event channel", events::destroy);
      events = null;
    }
    devices.close();
  }

  @Override
  public DisniId newId() throws IOException {
    return adopt(Errors.check(Native.createId(events().address()), "create an RDMA identifier"));
  }

  @Override
  public CmListener listen(
      InetSocketAddress address, int backlog, int trafficClass, BiConsumer<CmId, CmEvent> handler)
      throws IOException {
    if (!address.getAddress().isAnyLocalAddress()) {
      checkReachable(address);
    }
    return new DisniListener(this, LinkLocal.toBind(this, address), backlog, trafficClass, handler);
  }

  /**
   * Refuses an address that means this host, unless a device can serve it: InfiniBand can, and so
   * can a software device on the loopback interface. To Linux, a listener on a loopback address is
   * a wildcard, which other hosts could reach.
   */
  void checkReachable(InetSocketAddress address) throws IOException {
    InetAddress ip = address.getAddress();
    if ((ip.isLoopbackAddress() || ip.isAnyLocalAddress())
        && openDevices().stream().noneMatch(DisniDevice::servesLoopback)) {
      throw new RdmaException(
          "The provider disni was asked for %s, but no RDMA device serves a loopback address. Use the address of an interface that 'rdma link' lists, or leave the provider unset to use shared memory"
              .formatted(NetUtil.toSocketAddressString(address)));
    }
  }

  @Override
  public @Nullable Executor executorFor(long bytes) {
    return bytes < LARGE_REGION_BYTES ? null : registrar;
  }

  private List<DisniDevice> openDevices() throws IOException {
    checkAvailable();
    return devices.openAll(fault -> log.debug("A device is left out", fault));
  }

  @Override
  public List<IOException> deviceFaults() throws IOException {
    checkAvailable();
    List<IOException> faults = new ArrayList<>();
    devices.openAll(faults::add);
    return faults;
  }

  @Override
  public List<Port> ports() throws IOException {
    return openDevices().stream().flatMap(device -> device.ports().stream()).toList();
  }

  @Override
  public List<Card> cards() {
    return cards.get();
  }

  @Override
  public Flux<DeviceEvent> deviceEvents() {
    return Flux.merge(
        published.asFlux(),
        Mono.fromFuture(() -> submit(this::openDevices), true)
            .publishOn(LibrarySchedulers.PARALLEL)
            .then(Mono.empty()));
  }

  // Privileges belong to a thread, and all pinning is done by the one that calls these, or by
  // one that it starts.

  @Override
  public long pinLimit() {
    long limit = events == null && !isAvailable() ? Long.MAX_VALUE : Native.memlockLimit();
    return limit == Long.MAX_VALUE || Native.mayIgnoreMemlock(limit) ? Long.MAX_VALUE : limit;
  }

  /** Linux keeps one total for the process, which may hold other applications too. */
  @Override
  public long pinnedByProcess() {
    try {
      Matcher total = PINNED.matcher(Files.readString(Path.of("/proc/self/status"), ISO_8859_1));
      return total.find() ? 1024 * Long.parseLong(total.group(1)) : 0;
    } catch (IOException noProc) {
      return 0;
    }
  }

  @Override
  public void enforcePinLimit(long bytes) throws IOException {
    checkAvailable();
    Errors.check(Native.enforceMemlock(bytes), "set the memlock limit to " + bytes + " bytes");
  }

  void forget(long handle) {
    ids.remove(handle);
    tracker().closed(ResourceTracker.Kind.ID);
  }

  private DisniId adopt(long handle) throws IOException {
    DisniId id = new DisniId(this, events(), handle);
    ids.put(handle, id);
    tracker().opened(ResourceTracker.Kind.ID);
    return id;
  }

  private DisniVerbs.Handle events() throws IOException {
    if (events == null) {
      checkAvailable();
      DisniVerbs.Handle channel;
      try {
        channel = NativeLibrary.verbs().createEventChannel();
      } catch (IOException e) {
        throw new RdmaException(
            "Cannot open /dev/infiniband/rdma_cm (%s). Run 'modprobe rdma_ucm', and check its rights"
                .formatted(e.getMessage()),
            e);
      }
      long handle = channel.address();
      eventWatch = watch(Native.eventDescriptor(handle), "RDMA events", () -> takeEvent(handle));
      events = channel;
    }
    return events;
  }

  /** Has the control thread watch the descriptor that a native call returned. */
  DescriptorWatch watch(int result, String what, Runnable onReadable) throws RdmaException {
    return DescriptorWatch.start(
        control(), (int) Errors.check(result, "watch " + what), onReadable);
  }

  /** Takes one event; epoll calls again while there are more, with other work in between. */
  private void takeEvent(long channel) {
    long[] fields = new long[6];
    byte[] data = new byte[256];
    int length = Native.nextEvent(channel, fields, data);
    if (length == -Errors.EAGAIN) {
      return;
    }
    try {
      Errors.check(length, "read an RDMA event");
      if (fields[2] >= EVENT_TYPES.length) {
        return;
      }
      CmEvent event =
          new CmEvent(EVENT_TYPES[(int) fields[2]], (int) fields[3], Arrays.copyOf(data, length));
      boolean request = event.type() == CmEventType.CONNECT_REQUEST;
      DisniId id = request ? adopt(fields[0]) : requireNonNull(ids.get(fields[0]));
      if (request || event.type() == CmEventType.CONNECT_RESPONSE) {
        id.limitReads((int) fields[4], (int) fields[5]);
      }
      if (event.type() == CmEventType.DEVICE_REMOVAL && Native.context(fields[0]) != 0) {
        devices.removed(Native.context(fields[0]));
      }
      if (request) {
        requireNonNull(ids.get(fields[1])).requested(id, event);
      } else {
        id.happened(event);
      }
    } catch (Throwable e) {
      log.error("Cannot handle an event of the RDMA connection manager", e);
    }
  }
}
