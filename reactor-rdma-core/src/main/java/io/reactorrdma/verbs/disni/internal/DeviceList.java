package io.reactorrdma.verbs.disni.internal;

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
  private static final long CHECK_SECONDS = 2;

  private final DisniProvider provider;

  /** By their {@code ibv_device}, which an open context keeps valid. */
  private final Map<Long, DisniDevice> devices = new HashMap<>();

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
    List<DisniDevice> opened = new ArrayList<>();
    long list = Errors.check(Native.listDevices(), "list the RDMA devices");
    try {
      for (long handle : Native.entries(list)) {
        try {
          opened.add(open(handle));
        } catch (IOException e) {
          faults.accept(e);
        }
      }
    } finally {
      Native.freeDevices(list);
    }
    return opened;
  }

  private DisniDevice open(long handle) throws IOException {
    DisniDevice device = devices.get(handle);
    if (device == null) {
      device = new DisniDevice(provider, handle);
      devices.put(handle, device);
      checkLater();
    } else if (device.isRemoved()) {
      throw new RdmaException(
          "The RDMA device " + Native.deviceName(handle) + " has been removed, or has failed");
    }
    return device;
  }

  private void checkLater() {
    if (check == null && !devices.isEmpty()) {
      Runnable task =
          () -> {
            check = null;
            lookForRemovals();
            checkLater();
          };
      check = provider.control().schedule(task, CHECK_SECONDS, TimeUnit.SECONDS);
    }
  }

  /** Takes the news that the device of this context has been removed, or has failed. */
  void removed(long context) {
    DisniDevice device = devices.get(Native.deviceOf(context));
    if (device != null) {
      device.markRemoved();
    }
    releaseRemoved();
  }

  /** Lets go of removed devices once nothing of ours is left on them. */
  void releaseRemoved() {
    if (devices.values().stream().anyMatch(device -> device.isRemoved() && !device.isInUse())) {
      lookForRemovals();
    }
  }

  /**
   * The removal of a software device tells only the connections and listeners on it. So a device
   * that has none must be looked for. One that has failed but is still listed stays here, unused.
   */
  private void lookForRemovals() {
    long list = Native.listDevices();
    if (list < 0) {
      log.debug("Cannot look for removed devices now: {}", Native.errorText((int) -list));
      return;
    }
    List<Long> listed = Arrays.stream(Native.entries(list)).boxed().toList();
    Native.freeDevices(list);
    Map<Long, DisniDevice> gone = new HashMap<>(devices);
    gone.keySet().removeAll(listed);
    gone.values().removeIf(DisniDevice::isInUse);
    devices.keySet().removeAll(gone.keySet());
    for (DisniDevice device : gone.values()) {
      device.markRemoved();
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

  /** The one call that makes librdmacm close a removed device opens all others, so watch those. */
  private void updateLibrdmacm() {
    long list = Native.listSharedContexts();
    if (list == 0) {
      return;
    }
    try {
      for (long context : Native.entries(list)) {
        try {
          get(context);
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
    devices.values().forEach(DisniDevice::close);
    devices.clear();
  }
}
