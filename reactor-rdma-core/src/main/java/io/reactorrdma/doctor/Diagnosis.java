package io.reactorrdma.doctor;

import io.reactorrdma.verbs.DeviceFeature;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the {@link Doctor} found. It is immutable, and the names of its components are the fields of
 * {@code reactor-rdma doctor --json}.
 *
 * @param usable whether real RDMA passed its self-test on at least one port; after {@link
 *     Doctor#inspect}, which runs none, whether a port is active and has an IP address
 * @param checks the findings, in the order in which they were made
 * @param devices what each device that could be opened can do
 * @param ports every port of every device that could be opened
 * @param memlock the limit on pinned memory
 */
public record Diagnosis(
    boolean usable,
    List<Check> checks,
    List<DeviceCapabilities> devices,
    List<DevicePort> ports,
    Memlock memlock) {
  /** Makes a diagnosis that holds copies of the lists. */
  public Diagnosis {
    checks = List.copyOf(checks);
    devices = List.copyOf(devices);
    ports = List.copyOf(ports);
  }

  /** How a check came out. */
  public enum Status {
    /** The check passed. */
    OK,
    /** The finding is for information, and needs no action. */
    INFO,
    /** RDMA can work, but is likely to reach a limit. */
    WARN,
    /** RDMA cannot work on this host, or on the port that the finding names, until it is fixed. */
    FAIL
  }

  /**
   * One finding. Its name and status are for programs; its sentences are for people, and may
   * change.
   *
   * @param name what was checked: {@code java}, {@code jvm-flags}, {@code libraries}, {@code
   *     devices}, {@code features}, {@code memlock}, {@code port}, {@code address}, {@code
   *     self-test}, {@code peer}, {@code path} or {@code cards}; several findings may share a name,
   *     and later versions may add names
   * @param status how the check came out
   * @param detail what was found
   * @param fix what to do about a warning or a failure, and otherwise null
   */
  public record Check(String name, Status status, String detail, @Nullable String fix) {}

  /**
   * What one RDMA device can do.
   *
   * @param device the kernel's name for the device, such as {@code mlx5_0}
   * @param transport {@code InfiniBand}, {@code RoCE}, {@code iWARP} or {@code another transport}
   * @param inlineBytes the longest send that it carries inline, up to the 188 bytes that are tried
   * @param scatterGather the most buffers in one send or receive
   * @param readScatterGather the most buffers in one read
   * @param completionVectors how many interrupts it has for completions
   * @param features the optional features that it has
   */
  public record DeviceCapabilities(
      String device,
      String transport,
      int inlineBytes,
      int scatterGather,
      int readScatterGather,
      int completionVectors,
      List<DeviceFeature> features) {

    /** Makes a description that holds a copy of the list. */
    public DeviceCapabilities {
      features = List.copyOf(features);
    }
  }

  /**
   * One port of an RDMA device.
   *
   * @param device the kernel's name for the device, such as {@code mlx5_0}
   * @param port the port's number on its device, from 1
   * @param state the port's logical state, which is {@code ACTIVE} when it can carry traffic
   * @param linkLayer {@code InfiniBand} or {@code Ethernet}
   * @param mtu the active MTU, in bytes
   * @param onDemandPaging whether the device can register memory without pinning it
   * @param gids the entries in use in the port's GID table
   * @param addresses the IP addresses that reach the port, IPv4 first and without link-local ones
   */
  public record DevicePort(
      String device,
      int port,
      String state,
      String linkLayer,
      int mtu,
      boolean onDemandPaging,
      List<Gid> gids,
      List<String> addresses) {
    /** Makes a description that holds copies of the lists. */
    public DevicePort {
      gids = List.copyOf(gids);
      addresses = List.copyOf(addresses);
    }
  }

  /**
   * An entry in a port's table of global identifiers (GIDs), which are its addresses on the fabric.
   *
   * @param index the entry's place in the table
   * @param gid the identifier, written like an IPv6 address
   * @param type the kernel's name for its kind, such as {@code RoCE v2}
   * @param netdev the network interface that it belongs to, which is empty on InfiniBand
   */
  public record Gid(int index, String gid, String type, String netdev) {}

  /**
   * The limit on pinned memory, and how many connections fit in it.
   *
   * @param bytes the process's memlock limit, or null if none applies
   * @param connections the most channels with the examined settings that fit in that limit and in
   *     the settings' {@code pinnedBudget}, or null if neither applies; the pools of shared mode
   *     are pinned too, and a card's queues are an estimate, so fewer may fit
   */
  public record Memlock(@Nullable Long bytes, @Nullable Long connections) {}

  /** Returns the report that {@code reactor-rdma doctor} prints, with no line break at its end. */
  public String toText() {
    List<String> lines = new ArrayList<>();
    for (DeviceCapabilities device : devices) {
      lines.add(
          "%s: %s, %d bytes inline, scatter/gather %d (reads %d), completion vectors %d"
              .formatted(
                  device.device(),
                  device.transport(),
                  device.inlineBytes(),
                  device.scatterGather(),
                  device.readScatterGather(),
                  device.completionVectors()));
      lines.add("  Features " + device.features());
    }
    for (DevicePort port : ports) {
      lines.add(
          "%s port %d: %s, %s, MTU %d, on-demand paging: %s"
              .formatted(
                  port.device(),
                  port.port(),
                  port.state(),
                  port.linkLayer(),
                  port.mtu(),
                  port.onDemandPaging() ? "yes" : "no"));
      port.gids()
          .forEach(
              gid ->
                  lines.add(
                      "  GID %d  %s  %s  %s"
                          .formatted(gid.index(), gid.gid(), gid.type(), gid.netdev())
                          .stripTrailing()));
      port.addresses().forEach(address -> lines.add("  Address " + address));
      lines.add("");
    }
    for (Check check : checks) {
      lines.add("%-4s  %-10s %s".formatted(check.status(), check.name(), check.detail()));
      if (check.fix() != null) {
        lines.add(" ".repeat(17) + "Fix: " + check.fix());
      }
    }
    lines.add("");
    lines.add(usable ? "Real RDMA is usable." : "Real RDMA is not usable here.");
    return String.join(System.lineSeparator(), lines);
  }
}
