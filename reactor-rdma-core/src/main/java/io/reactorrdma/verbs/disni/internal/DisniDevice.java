package io.reactorrdma.verbs.disni.internal;

import io.netty.channel.EventLoop;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.Piece;
import io.reactorrdma.verbs.internal.Port;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * An {@code ibv_context} of our own. librdmacm's is shared by the whole process, where another user
 * of the verbs would take some of our device events, and it cannot be closed. Owned by the control
 * thread.
 */
final class DisniDevice implements Device {
  private final DisniProvider provider;
  private final long context;
  final DeviceAttributes attributes;
  final AsyncEvents events;
  private int domains;

  /** Those of librdmacm's context for this device, or 0 if it is not known to have one. */
  private long sharedDescriptors;

  /** Opens an {@code ibv_device}. */
  static DisniDevice open(DisniProvider provider, long device) throws IOException {
    long context =
        Errors.checkDevice(Native.openContext(device), "open", Native.deviceName(device));
    try {
      return new DisniDevice(provider, context);
    } catch (IOException | RuntimeException e) {
      Native.closeContext(context);
      throw e;
    }
  }

  private DisniDevice(DisniProvider provider, long handle) throws IOException {
    this.provider = provider;
    this.context = handle;
    this.attributes = new DeviceAttributes(handle);
    this.events =
        new AsyncEvents(
            provider.control(),
            provider.published,
            handle,
            attributes.capabilities.device(),
            () -> provider.devices.removed(handle));
  }

  @Override
  public Capabilities capabilities() {
    return attributes.capabilities;
  }

  /** RoCE has no route to a loopback address. Software iWARP has, on the loopback interface. */
  boolean servesLoopback() {
    Capabilities.Transport transport = capabilities().transport();
    return transport == Capabilities.Transport.INFINIBAND
        || (transport == Capabilities.Transport.IWARP && "lo".equals(interfaceName()));
  }

  private @Nullable String interfaceName() {
    try {
      return Files.readString(
              Path.of(
                  "/sys/class/infiniband", capabilities().device(), "ports/1/gid_attrs/ndevs/0"))
          .strip();
    } catch (IOException none) {
      return null;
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

  List<Port> ports() {
    List<Port> found = new ArrayList<>();
    for (int number = 1; number <= attributes.ports; number++) {
      int[] fields = new int[2];
      String state = Native.queryPort(context, number, fields);
      if (state != null) {
        found.add(
            new Port(
                capabilities(),
                number,
                state.toUpperCase(Locale.ROOT).replace("PORT_", ""),
                fields[1] == 0 ? "InfiniBand" : "Ethernet",
                fields[0]));
      }
    }
    return found;
  }

  void checkDepth(int depth) throws RdmaException {
    int maxDepth = capabilities().maxDepth();
    if (depth > maxDepth) {
      throw new RdmaException(
          "The device's queues hold %d requests, not %d. Lower queueDepth"
              .formatted(maxDepth, depth));
    }
  }

  @Override
  public ProtectionDomain allocateDomain() throws IOException {
    DisniVerbs.Handle domain;
    try {
      domain = NativeLibrary.verbs().allocateDomain(context);
    } catch (IOException e) {
      // Short enough to be a rejection's reason.
      throw new RdmaException(
          "%s refused a protection domain. It has %d for all processes, and a connection takes one. Use fewer connections, or more devices"
              .formatted(capabilities().device(), capabilities().maxDomains()),
          e);
    }
    domains++;
    return new DisniDomain(provider.tracker(), this, domain);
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
    // These come first: if there is no memory for them, nothing is left to destroy.
    Records posted =
        new Records(WorkBatch.CAPACITY * (Native.SEND_WORDS + Piece.MOST * Native.PIECE_WORDS));
    Records polled = new Records(CompletionQueue.POLL_BATCH * Native.COMPLETION_WORDS);
    DisniVerbs.Handle channel = NativeLibrary.verbs().createCompletionChannel(context);
    try {
      long descriptor =
          Errors.check(Native.completionDescriptor(channel.address()), "watch completions");
      DisniVerbs.Handle queue =
          NativeLibrary.verbs().createCompletionQueue(context, channel, entries, vector);
      return new DisniCompletionQueue(
          provider, loop, channel, (int) descriptor, queue, posted, polled);
    } catch (IOException e) {
      Errors.release("a completion channel", channel::destroy);
      throw new RdmaException(e.getMessage() + Errors.memlockAdvice(), e);
    }
  }
}
