package io.reactorrdma.doctor.internal;

import io.netty.util.NetUtil;
import io.reactorrdma.doctor.internal.DoctorReport.Check;
import io.reactorrdma.doctor.internal.DoctorReport.Memlock;
import io.reactorrdma.doctor.internal.DoctorReport.PortFacts;
import io.reactorrdma.doctor.internal.DoctorReport.Status;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.Port;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Examines this host once. Owned by the calling thread, which it blocks. */
public final class Doctor {
  /** Tries an address of this host. */
  @FunctionalInterface
  public interface SelfTest {
    /** Returns why the address cannot exchange data with itself, or null if it can. */
    @Nullable String failureAt(InetAddress address) throws InterruptedException;
  }

  private static final long CHANNEL_BYTES = 292 * 1024;
  private static final long FEW_CONNECTIONS = 100;
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final VerbsProvider provider = (VerbsProvider) RdmaProvider.disni();
  private final List<Check> checks = new ArrayList<>();
  private final @Nullable SelfTest selfTest;

  /**
   * Without a self-test the doctor only looks, and takes an active port with an address as usable.
   */
  public Doctor(@Nullable SelfTest selfTest) {
    this.selfTest = selfTest;
  }

  public DoctorReport examine() throws InterruptedException {
    checkJvm();
    Throwable missing = provider.unavailabilityCause();
    checkLibraries();
    List<Port> ports = missing == null ? ports() : List.of();
    if (missing != null) {
      // The provider's errors give the cause, and then in further sentences the fix.
      String[] parts = Causes.describe(missing).split("\\. ", 2);
      fail(
          "devices",
          parts[0],
          parts.length == 2 ? parts[1] : "Use a Linux host with rdma-core and an RDMA device");
    }
    Memlock memlock = checkMemlock(missing == null);
    List<PortFacts> facts = new ArrayList<>();
    boolean usable = false;
    for (Port port : ports) {
      List<InetAddress> addresses = Sysfs.addresses(port.device(), port.number());
      facts.add(
          new PortFacts(
              port.device(),
              port.number(),
              port.state(),
              port.linkLayer(),
              port.mtu(),
              port.onDemandPaging(),
              Sysfs.gids(port.device(), port.number()),
              addresses.stream().map(NetUtil::toAddressString).toList()));
      usable |= checkPort(port, addresses);
    }
    if (ports.isEmpty()) {
      note(
          "self-test",
          Status.INFO,
          "Not run, as there is no device. Loopback addresses use shared memory, and need none");
    }
    return new DoctorReport(usable, checks, facts, memlock);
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

  /** Looks at what the process has mapped, which is the truth whatever the search path. */
  private void checkLibraries() {
    List<String> mapped =
        Sysfs.read(Path.of("/proc/self/maps"))
            .lines()
            .filter(line -> line.contains("/"))
            .map(line -> line.substring(line.indexOf('/')))
            .toList();
    for (String library : List.of("libreactor-rdma", "libibverbs", "librdmacm")) {
      mapped.stream()
          .map(path -> path.replace(" (deleted)", ""))
          .filter(path -> path.startsWith(library, path.lastIndexOf('/') + 1))
          .findFirst()
          .ifPresentOrElse(
              path -> note("libraries", Status.OK, Path.of(path).getFileName() + " is loaded"),
              () ->
                  fail("libraries", library + " is not loaded", "See the fix for devices, below"));
    }
  }

  private List<Port> ports() {
    String fix = "Check the rights on /dev/infiniband, and that ibverbs-providers is installed";
    try {
      List<Port> ports = onControl(provider::ports);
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
      fail("devices", Causes.describe(e), fix);
      return List.of();
    }
  }

  private Memlock checkMemlock(boolean available) {
    long bytes =
        available
            ? onControl(provider::pinLimit)
            : softLimit(Sysfs.read(Path.of("/proc/self/limits")));
    checks.add(memlockCheck(bytes));
    return bytes == Long.MAX_VALUE
        ? new Memlock(null, null)
        : new Memlock(bytes, bytes / CHANNEL_BYTES);
  }

  public static long softLimit(String limits) {
    Matcher limit = Pattern.compile("Max locked memory +([0-9]{1,18}) ").matcher(limits);
    return limit.find() ? Long.parseLong(limit.group(1)) : Long.MAX_VALUE;
  }

  public static Check memlockCheck(long bytes) {
    if (bytes == Long.MAX_VALUE) {
      return new Check("memlock", Status.OK, "No limit applies to this process", null);
    }
    long connections = bytes / CHANNEL_BYTES;
    Status status =
        connections == 0 ? Status.FAIL : connections < FEW_CONNECTIONS ? Status.WARN : Status.OK;
    return new Check(
        "memlock",
        status,
        "%d KiB allows at most %d connections with default settings, at %d KiB each"
            .formatted(bytes / 1024, connections, CHANNEL_BYTES / 1024),
        status == Status.OK
            ? null
            : "Raise it with 'ulimit -l', memlock in /etc/security/limits.conf, systemd's LimitMEMLOCK=infinity or Docker's --ulimit memlock=-1");
  }

  private boolean checkPort(Port port, List<InetAddress> addresses) throws InterruptedException {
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
    } else if (selfTest == null) {
      return true;
    }
    String where = name + " at " + NetUtil.toAddressString(addresses.get(0));
    String failure = selfTest.failureAt(addresses.get(0));
    if (failure == null) {
      note(
          "self-test",
          Status.OK,
          where + " connected to itself, and sent, wrote and read the right bytes");
    } else {
      fail(
          "self-test",
          where + ": " + failure,
          "Check memlock, that rdma_ucm is loaded and /dev/infiniband is writable, and that no firewall drops UDP port 4791");
    }
    return failure == null;
  }

  private <T> T onControl(Callable<T> verb) {
    return Objects.requireNonNull(Mono.fromFuture(provider.submit(verb)).block(PATIENCE));
  }

  private void note(String name, Status status, String detail) {
    checks.add(new Check(name, status, detail, null));
  }

  private void fail(String name, String detail, String fix) {
    checks.add(new Check(name, Status.FAIL, detail, fix));
  }
}
