package io.reactorrdma.doctor;

import io.netty.util.NetUtil;
import io.reactorrdma.doctor.Diagnosis.Check;
import io.reactorrdma.doctor.Diagnosis.DevicePort;
import io.reactorrdma.doctor.Diagnosis.Status;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.RdmaUnavailableException;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Port;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/** Runs the doctor's checks once. Owned by the calling thread, which it blocks. */
final class Examination {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final List<Check> checks = new ArrayList<>();
  private final RdmaSettings settings;
  private final boolean selfTest;

  Examination(RdmaSettings settings, boolean selfTest) {
    this.settings = settings.withProvider(RdmaProvider.disni());
    this.selfTest = selfTest;
  }

  Diagnosis run() {
    checkJvm();
    // Asking loads the libraries, so it comes before the look at what is loaded.
    Throwable missing = RdmaProvider.disni().unavailabilityCause();
    checks.addAll(LibraryChecks.of(Sysfs.read(Path.of("/proc/self/maps"))));
    List<Port> ports = missing == null ? ports() : List.of();
    if (missing != null) {
      checks.add(unavailable(missing));
    }
    List<Capabilities> devices =
        ports.stream().filter(port -> port.number() == 1).map(Port::capabilities).toList();
    devices.forEach(device -> checks.addAll(FeatureChecks.of(device)));
    long limit =
        missing == null
            ? ask(VerbsProvider::pinLimit)
            : MemlockCheck.softLimit(Sysfs.read(Path.of("/proc/self/limits")));
    MemlockCheck memlock = new MemlockCheck(limit, settings, devices);
    checks.add(memlock.check());
    List<DevicePort> facts = new ArrayList<>();
    boolean usable = false;
    for (Port port : ports) {
      List<InetAddress> addresses = Sysfs.addresses(port.device(), port.number());
      facts.add(
          new DevicePort(
              port.device(),
              port.number(),
              port.state(),
              port.linkLayer(),
              port.mtu(),
              port.capabilities().has(DeviceFeature.ON_DEMAND_PAGING),
              Sysfs.gids(port.device(), port.number()),
              addresses.stream().map(NetUtil::toAddressString).toList()));
      usable |=
          port.capabilities().transport() != Capabilities.Transport.OTHER
              && checkPort(port, addresses);
    }
    if (ports.isEmpty()) {
      note(
          "self-test",
          Status.INFO,
          "Not run, as there is no device. Loopback addresses use shared memory, and need none");
    }
    return new Diagnosis(
        usable,
        checks,
        devices.stream().map(FeatureChecks::describe).toList(),
        facts,
        memlock.figures());
  }

  static Check unavailable(Throwable cause) {
    if (cause instanceof RdmaUnavailableException known) {
      return new Check("devices", Status.FAIL, known.problem(), known.fix());
    }
    String fix = "Use a Linux host with rdma-core and an RDMA device";
    return new Check("devices", Status.FAIL, Doctor.describe(cause), fix);
  }

  private static <T> T ask(Doctor.Verb<T> verb) {
    return Objects.requireNonNull(Doctor.onControl(verb).block(PATIENCE));
  }

  private void checkJvm() {
    note(
        "java",
        Status.OK,
        "%s on %s %s"
            .formatted(
                Runtime.version(), System.getProperty("os.name"), System.getProperty("os.arch")));
    boolean exported = Object.class.getModule().isExported("sun.nio.ch", Doctor.class.getModule());
    note(
        "jvm-flags",
        Status.INFO,
        "None is needed. Only programs on DiSNI's own API need --add-exports java.base/sun.nio.ch=ALL-UNNAMED (%s here)"
            .formatted(exported ? "set" : "not set"));
    note(
        "jvm-flags",
        Status.INFO,
        "From Java 24, --enable-native-access=ALL-UNNAMED silences a warning");
  }

  private List<Port> ports() {
    String fix = "Check the rights on /dev/infiniband, and that ibverbs-providers is installed";
    try {
      List<Port> ports = ask(VerbsProvider::ports);
      for (IOException fault : ask(VerbsProvider::deviceFaults)) {
        String avoid = "Until it is repaired, use the addresses of other devices";
        checks.add(new Check("devices", Status.WARN, Doctor.describe(fault), avoid));
      }
      if (ports.isEmpty()) {
        fail("devices", "No device could be opened", fix);
      } else {
        note(
            "devices",
            Status.OK,
            ports.stream().map(Port::device).distinct().collect(Collectors.joining(", ")));
      }
      return ports;
    } catch (RuntimeException e) {
      fail("devices", Doctor.describe(e), fix);
      return List.of();
    }
  }

  private boolean checkPort(Port port, List<InetAddress> addresses) {
    String name = port.device() + " port " + port.number();
    if (!port.state().equals("ACTIVE")) {
      fail(
          "port",
          name + " is " + port.state(),
          port.linkLayer().equals("InfiniBand")
              ? "Check the cable, and that a subnet manager such as opensm is running"
              : "Check the cable, and bring the interface up with 'ip link set INTERFACE up'");
      return false;
    } else if (addresses.isEmpty()) {
      fail(
          "address",
          name + " has no IP address",
          "Give its interface one with 'ip address add ADDRESS/PREFIX dev INTERFACE'; InfiniBand needs ib_ipoib");
      return false;
    } else if (!selfTest) {
      return true;
    }
    String where = name + " at " + NetUtil.toAddressString(addresses.get(0));
    String failure = SelfTest.failureAt(addresses.get(0), settings);
    if (failure == null) {
      note(
          "self-test",
          Status.OK,
          where + " connected to itself, and sent, wrote, read and streamed the right bytes");
    } else {
      fail(
          "self-test",
          where + ": " + failure,
          "Check memlock, that rdma_ucm is loaded and /dev/infiniband is writable"
              + (port.capabilities().transport() == Capabilities.Transport.ROCE
                  ? ", and that no firewall drops UDP port 4791"
                  : ""));
    }
    return failure == null;
  }

  private void note(String name, Status status, String detail) {
    checks.add(new Check(name, status, detail, null));
  }

  private void fail(String name, String detail, String fix) {
    checks.add(new Check(name, Status.FAIL, detail, fix));
  }
}
