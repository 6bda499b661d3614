package io.reactorrdma.verbs.disni;

import io.reactorrdma.verbs.RdmaException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The devices, held open. Otherwise librdmacm would close a removed one while we still have memory
 * to deregister on it; and the kernel may not finish removing it until we let go. Control thread's.
 */
final class DeviceList {
  private static final int MAX_DEVICES = 256;
  private static final long CHECK_SECONDS = 2;

  private final DisniProvider provider;
  private final Map<Long, DisniDevice> present = new HashMap<>();
  private final Map<Long, DisniDevice> removed = new HashMap<>();
  private final List<Long> heldLists = new ArrayList<>();
  private @Nullable Future<?> check;

  DeviceList(DisniProvider provider) {
    this.provider = provider;
  }

  DisniDevice get(long context) throws IOException {
    if (!present.containsKey(context)) {
      open();
    }
    DisniDevice device = present.get(context);
    if (device == null) {
      throw new RdmaException("The RDMA device has been removed");
    }
    return device;
  }

  /** Returns the devices that there are now, having started to watch any that are new. */
  List<DisniDevice> open() throws IOException {
    long[] contexts = new long[MAX_DEVICES];
    long list = Native.openDevices(contexts);
    Set<Long> found =
        Arrays.stream(contexts).filter(context -> context != 0).boxed().collect(Collectors.toSet());
    List.copyOf(present.keySet()).stream()
        .filter(context -> !found.contains(context))
        .forEach(this::retire);
    if (removed.values().stream().noneMatch(DisniDevice::isInUse)) {
      removed.values().forEach(DisniDevice::close);
      if (found.isEmpty()) {
        // librdmacm does not notice that the last device has gone, and would hold it for ever.
        for (long context : removed.keySet()) {
          Errors.release("a removed device", () -> Native.abandonDevice(context));
        }
      }
      heldLists.forEach(Native::closeDevices);
      heldLists.clear();
      // One that has failed but is still listed stays retired.
      removed.keySet().retainAll(found);
    }
    if (list != 0) {
      heldLists.add(list);
    }
    List<DisniDevice> devices = new ArrayList<>();
    for (long context : contexts) {
      if (context != 0 && !removed.containsKey(context)) {
        if (!present.containsKey(context)) {
          present.put(context, DisniDevice.open(provider, context));
        }
        devices.add(present.get(context));
      }
    }
    if (check == null && !present.isEmpty()) {
      check = provider.control().schedule(this::lookForRemovals, CHECK_SECONDS, TimeUnit.SECONDS);
    }
    return devices;
  }

  /**
   * The removal of a software device waits until we let go, and tells only the connections and
   * listeners on it. So a device that has none must be looked for.
   */
  private void lookForRemovals() {
    List<String> names =
        List.of((Native.deviceNames(true) + ", " + Native.deviceNames(false)).split(", "));
    Map.copyOf(present)
        .forEach(
            (context, device) -> {
              if (!device.isInUse() && !names.contains(device.capabilities().device())) {
                removed(context);
              }
            });
    check =
        present.isEmpty()
            ? null
            : provider.control().schedule(this::lookForRemovals, CHECK_SECONDS, TimeUnit.SECONDS);
  }

  /** Lets go of every device, none of which may be in use. */
  void close() {
    if (check != null) {
      check.cancel(false);
      check = null;
    }
    present.values().forEach(DisniDevice::close);
    present.clear();
    heldLists.forEach(Native::closeDevices);
    heldLists.clear();
  }

  void removed(long context) {
    retire(context);
    releaseRemoved();
  }

  private void retire(long context) {
    DisniDevice device = present.remove(context);
    if (device != null) {
      removed.put(context, device);
      device.events.removed();
    }
  }

  /** Lets go of removed devices once nothing of ours is left on them. */
  void releaseRemoved() {
    if (!removed.isEmpty() && removed.values().stream().noneMatch(DisniDevice::isInUse)) {
      Errors.release(
          "a removed device",
          () -> {
            open();
            return 0;
          });
    }
  }
}
