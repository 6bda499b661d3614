package io.reactorrdma.verbs.disni.internal;

import io.netty.channel.EventLoop;
import io.reactorrdma.internal.loop.DescriptorWatch;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.Port;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An {@code ibv_context} of our own. librdmacm's is shared by the whole process, where another user
 * of the verbs would take some of our device events, and it cannot be closed. Owned by the control
 * thread.
 */
final class DisniDevice implements Device {
  private static final Logger log = LoggerFactory.getLogger(DisniDevice.class);

  final DisniProvider provider;
  final long context;
  final DeviceAttributes attributes;

  /** Those that hear of its events. */
  final Set<DisniQueuePair> queuePairs = new HashSet<>();

  private final DescriptorWatch events;
  private int domains;
  private boolean removed;

  /** Those of librdmacm's context for this device, or 0 if it is not known to have one. */
  private long sharedDescriptors;

  /** Opens an {@code ibv_device}. */
  DisniDevice(DisniProvider provider, long device) throws IOException {
    String name = Native.deviceName(device);
    this.provider = provider;
    this.context = Errors.checkDevice(Native.openContext(device), "open", name);
    try {
      this.attributes = DeviceAttributes.of(context, name);
      this.events =
          provider.watch(Native.asyncDescriptor(context), "the device's events", this::takeEvent);
    } catch (IOException | RuntimeException e) {
      Native.closeContext(context);
      throw e;
    }
  }

  @Override
  public Capabilities capabilities() {
    return attributes.capabilities();
  }

  /** RoCE has no route to a loopback address. Software iWARP has, on the loopback interface. */
  boolean servesLoopback() {
    Capabilities.Transport transport = capabilities().transport();
    return transport == Capabilities.Transport.INFINIBAND
        || (transport == Capabilities.Transport.IWARP && isOnLoopbackInterface());
  }

  private boolean isOnLoopbackInterface() {
    Path folder = Path.of("/sys/class/infiniband", capabilities().device());
    try {
      return Files.readString(folder.resolve("ports/1/gid_attrs/ndevs/0")).strip().equals("lo");
    } catch (IOException none) {
      return false;
    }
  }

  List<Port> ports() {
    List<Port> found = new ArrayList<>();
    for (int number = 1; number <= attributes.ports(); number++) {
      int[] fields = new int[2];
      String state = Native.queryPort(context, number, fields);
      if (state != null) {
        String name = state.toUpperCase(Locale.ROOT).replace("PORT_", "");
        String linkLayer = fields[1] == 0 ? "InfiniBand" : "Ethernet";
        found.add(new Port(capabilities(), number, name, linkLayer, fields[0]));
      }
    }
    return found;
  }

  @Override
  public ProtectionDomain allocateDomain() throws IOException {
    try {
      DisniDomain domain = new DisniDomain(this, NativeLibrary.verbs().allocateDomain(context));
      domains++;
      return domain;
    } catch (IOException e) {
      // Short enough to be a rejection's reason.
      throw new RdmaException(
          "%s refused a protection domain. It has %d for all processes, and a connection takes one. Use fewer connections, or more devices"
              .formatted(capabilities().device(), capabilities().maxDomains()),
          e);
    }
  }

  /** A connection's domain is the first thing made for it and the last destroyed. */
  void domainClosed() {
    domains--;
    provider.devices.releaseRemoved();
  }

  boolean isInUse() {
    return domains > 0;
  }

  @Override
  public CompletionQueue createCompletionQueue(EventLoop loop, int entries, int vector)
      throws IOException {
    int vectors = capabilities().completionVectors();
    if (vector >= vectors) {
      throw new RdmaException(
          "The device has no completion vector %d. Set completionVector to at most %d"
              .formatted(vector, vectors - 1));
    }
    return new DisniCompletionQueue(this, loop, entries, vector);
  }

  private void takeEvent() {
    long[] element = new long[1];
    int code = Native.nextAsyncEvent(context, element);
    if (code == -Errors.EAGAIN) {
      return;
    }
    DeviceEvent.Type type = code < 0 ? DeviceEvent.Type.DEVICE_REMOVED : type(code);
    switch (type) {
      case DEVICE_REMOVED -> provider.devices.removed(context);
      case PORT_DOWN -> tell(type, "port " + element[0] + " is down", element[0]);
      default -> tell(type, Native.asyncEventText(code), element[0]);
    }
  }

  /** Translates {@code enum ibv_event_type}. */
  private static DeviceEvent.Type type(int code) {
    return switch (code) {
      case 0, 14 -> DeviceEvent.Type.QUEUE_ERROR;
      case 1, 2, 3 -> DeviceEvent.Type.QUEUE_PAIR_ERROR;
      case 8 -> DeviceEvent.Type.DEVICE_REMOVED;
      case 9 -> DeviceEvent.Type.PORT_UP;
      case 10 -> DeviceEvent.Type.PORT_DOWN;
      case 16 -> DeviceEvent.Type.LAST_WQE_REACHED;
      default -> DeviceEvent.Type.OTHER;
    };
  }

  private void tell(DeviceEvent.Type type, String description, long element) {
    DeviceEvent event = new DeviceEvent(type, capabilities().device(), description);
    if (type == DeviceEvent.Type.DEVICE_REMOVED
        || type == DeviceEvent.Type.PORT_DOWN
        || type == DeviceEvent.Type.QUEUE_ERROR) {
      log.warn("{}", event);
    }
    provider.published.publish(event);
    queuePairs.forEach(queuePair -> queuePair.tellIfHit(event, element));
  }

  /** Stops reading events, as the descriptor would now always be readable, and tells everyone. */
  void markRemoved() {
    if (!removed) {
      removed = true;
      events.close();
      tell(DeviceEvent.Type.DEVICE_REMOVED, "the device was removed, or has failed", 0);
    }
  }

  boolean isRemoved() {
    return removed;
  }

  void noteSharedContext(long shared) {
    sharedDescriptors = Native.descriptorsOf(shared);
  }

  /** Lets go of a removed device in librdmacm's place. */
  void abandonSharedContext() {
    if (sharedDescriptors != 0) {
      Errors.release("a removed device", () -> Native.abandonDevice(context, sharedDescriptors));
    }
  }

  /** Closes the context, which nothing may be using. */
  void close() {
    events.close();
    Errors.release("a device", () -> Native.closeContext(context));
  }
}
