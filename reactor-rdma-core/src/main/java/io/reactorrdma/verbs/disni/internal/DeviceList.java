package io.reactorrdma.verbs.disni.internal;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.verbs.RdmaException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The open devices. Each is opened when it is first needed, so a faulty or unused one costs the
 * others nothing. The kernel may not finish removing a device until we and librdmacm let go of it,
 * so each is watched from then on. Owned by the control thread.
 */
final class DeviceList {
  private static final Logger log = LoggerFactory.getLogger(DeviceList.class);
  private static final int MAX_DEVICES = 4096;
  private static final long CHECK_SECONDS = 2;

  private final DisniProvider provider;

  // By their ibv_device, which an open context keeps valid.
  private final Map<Long, DisniDevice> present = new HashMap<>();
  private final Map<Long, DisniDevice> removed = new HashMap<>();
  private @Nullable Future<?> check;

  DeviceList(DisniProvider provider) {
    this.provider = provider;
  }

  /** Returns the device of one of librdmacm's contexts. */
  DisniDevice get(long shared) throws IOException {
    DisniDevice device = open(Native.deviceOf(shared));
    device.noteSharedContext(shared);
    return device;
  }

  /** Returns every device that can be opened, and tells {@code faults} why any other cannot. */
  List<DisniDevice> openAll(Consumer<IOException> faults) throws IOException {
    List<DisniDevice> devices = new ArrayList<>();
    forEachListed(
        handle -> {
          try {
            devices.add(open(handle));
          } catch (IOException e) {
            faults.accept(e);
          }
        });
    return devices;
  }

  private DisniDevice open(long handle) throws IOException {
    if (removed.containsKey(handle)) {
      throw new RdmaException(
          "The RDMA device " + Native.deviceName(handle) + " has been removed, or has failed");
    }
    DisniDevice device = present.get(handle);
    if (device == null) {
      device = DisniDevice.open(provider, handle);
      present.put(handle, device);
      checkLater();
    }
    return device;
  }

  private static void forEachListed(Consumer<Long> action) throws RdmaException {
    long[] handles = new long[MAX_DEVICES];
    long list = Errors.check(Native.listDevices(handles), "list the RDMA devices");
    try {
      Arrays.stream(handles).takeWhile(handle -> handle != 0).forEach(action::accept);
    } finally {
      Native.freeDevices(list);
    }
  }

  private void checkLater() {
    if (check == null && !(present.isEmpty() && removed.isEmpty())) {
      Runnable task =
          () -> {
            check = null;
            lookForRemovals();
            checkLater();
          };
      check = provider.control().schedule(task, CHECK_SECONDS, TimeUnit.SECONDS);
    }
  }

  /**
   * The removal of a software device tells only the connections and listeners on it. So a device
   * that has none must be looked for. One that has failed but is still listed stays retired.
   */
  private void lookForRemovals() {
    List<Long> listed = new ArrayList<>();
    try {
      forEachListed(listed::add);
    } catch (RdmaException e) {
      log.debug("Cannot look for removed devices now", e);
      return;
    }
    idleAndGone(present, listed).forEach(this::retire);
    List<Long> gone = idleAndGone(removed, listed);
    for (long handle : gone) {
      DisniDevice device = requireNonNull(removed.remove(handle));
      if (listed.isEmpty()) {
        // librdmacm does not notice that the last device has gone, and would hold it for ever.
        device.abandonSharedContext();
      }
      device.close();
    }
    if (!gone.isEmpty() && !listed.isEmpty()) {
      updateLibrdmacm();
    }
  }

  private static List<Long> idleAndGone(Map<Long, DisniDevice> devices, List<Long> listed) {
    return devices.entrySet().stream()
        .filter(entry -> !entry.getValue().isInUse() && !listed.contains(entry.getKey()))
        .map(Map.Entry::getKey)
        .toList();
  }

  /** The one call that makes librdmacm close a removed device opens all others, so watch those. */
  private void updateLibrdmacm() {
    long[] contexts = new long[MAX_DEVICES];
    long list = Native.listSharedContexts(contexts);
    if (list == 0) {
      return;
    }
    try {
      for (int i = 0; i < MAX_DEVICES && contexts[i] != 0; i++) {
        try {
          get(contexts[i]);
        } catch (IOException e) {
          log.debug("Cannot watch a device", e);
        }
      }
    } finally {
      Native.freeSharedContexts(list);
    }
  }

  /** Lets go of every device, none of which may be in use. */
  void close() {
    releaseRemoved();
    if (check != null) {
      check.cancel(false);
      check = null;
    }
    for (Map<Long, DisniDevice> devices : List.of(present, removed)) {
      devices.values().forEach(DisniDevice::close);
      devices.clear();
    }
  }

  /** Takes the news that the device of this context has been removed, or has failed. */
  void removed(long context) {
    retire(Native.deviceOf(context));
    releaseRemoved();
  }

  private void retire(long handle) {
    DisniDevice device = present.remove(handle);
    if (device != null) {
      removed.put(handle, device);
      device.events.removed();
    }
  }

  /** Lets go of removed devices once nothing of ours is left on them. */
  void releaseRemoved() {
    if (removed.values().stream().anyMatch(device -> !device.isInUse())) {
      lookForRemovals();
    }
  }
}
