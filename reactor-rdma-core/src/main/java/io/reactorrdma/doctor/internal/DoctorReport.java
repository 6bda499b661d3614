package io.reactorrdma.doctor.internal;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@code doctor} found. Its components are the names in the JSON.
 *
 * @param usable whether real RDMA passed its self-test on at least one port
 */
public record DoctorReport(
    boolean usable, List<Check> checks, List<PortFacts> ports, Memlock memlock) {
  public enum Status {
    OK,
    INFO,
    WARN,
    FAIL
  }

  /** One finding. A warning or a failure comes with its fix. */
  public record Check(String name, Status status, String detail, @Nullable String fix) {}

  public record PortFacts(
      String device,
      int port,
      String state,
      String linkLayer,
      int mtu,
      boolean onDemandPaging,
      List<Sysfs.Gid> gids,
      List<String> addresses) {}

  /** The limit on pinned memory, and the default channels that fit in it; null for no limit. */
  public record Memlock(@Nullable Long bytes, @Nullable Long connections) {}

  public String toText() {
    List<String> lines = new ArrayList<>();
    for (PortFacts port : ports) {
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
