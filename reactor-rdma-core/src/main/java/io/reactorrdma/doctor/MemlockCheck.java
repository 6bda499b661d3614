package io.reactorrdma.doctor;

import io.reactorrdma.channel.internal.wire.StreamLayout;
import io.reactorrdma.connection.internal.budget.PinnedBudget;
import io.reactorrdma.doctor.Diagnosis.Check;
import io.reactorrdma.doctor.Diagnosis.Memlock;
import io.reactorrdma.doctor.Diagnosis.Status;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.memory.Pages;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Device;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Works out how many channels fit in the memory that the process may pin. Immutable. */
final class MemlockCheck {
  static final long UNLIMITED = Long.MAX_VALUE;
  private static final long FEW_CONNECTIONS = 100;

  private final long memlockBytes;
  private final long allowedBytes;
  private final StreamLayout.Pinned channel;
  private final boolean byDefault;

  /** With no device to ask, the figures leave queues out. */
  MemlockCheck(long memlockBytes, RdmaSettings settings, List<Capabilities> devices) {
    long budget = settings.pinnedBudget();
    this.memlockBytes = memlockBytes;
    this.allowedBytes = budget == 0 ? memlockBytes : Math.min(budget, memlockBytes);
    this.channel = costliest(settings, devices);
    this.byDefault = channel.total() == costliest(RdmaSettings.defaults(), devices).total();
  }

  private StreamLayout.Pinned costliest(RdmaSettings settings, List<Capabilities> devices) {
    Capabilities withoutQueues = ((Device) RdmaProvider.shm()).capabilities();
    return (devices.isEmpty() ? Stream.of(withoutQueues) : devices.stream())
        .map(
            device ->
                StreamLayout.pinned(
                    settings, device, PinnedBudget.isScarce(device, allowedBytes), Pages.HOST))
        .max(Comparator.comparingLong(StreamLayout.Pinned::total))
        .orElseThrow();
  }

  /** Returns the soft memlock limit in the text of /proc/self/limits. */
  static long softLimit(String limits) {
    Matcher limit = Pattern.compile("Max locked memory +([0-9]{1,18}) ").matcher(limits);
    return limit.find() ? Long.parseLong(limit.group(1)) : UNLIMITED;
  }

  Memlock figures() {
    return new Memlock(
        memlockBytes == UNLIMITED ? null : memlockBytes,
        allowedBytes == UNLIMITED ? null : allowedBytes / channel.total());
  }

  Check check() {
    if (allowedBytes == UNLIMITED) {
      return new Check("memlock", Status.OK, "No limit applies to this process", null);
    }
    long connections = allowedBytes / channel.total();
    boolean byBudget = allowedBytes < memlockBytes;
    String detail =
        "%s%d KiB allows at most %d connections with %s settings, at %d KiB each"
            .formatted(
                byBudget ? "A pinnedBudget of " : "",
                allowedBytes / 1024,
                connections,
                byDefault && !byBudget ? "default" : "these",
                channel.total() / 1024);
    if (channel.queueBytes() > 0) {
      detail +=
          " (%d of buffers, and about %d of the card's queues)"
              .formatted(channel.bufferBytes() / 1024, channel.queueBytes() / 1024);
    }
    if (connections >= FEW_CONNECTIONS) {
      return new Check("memlock", Status.OK, detail, null);
    }
    return new Check(
        "memlock",
        connections == 0 ? Status.FAIL : Status.WARN,
        detail,
        byBudget
            ? "Raise pinnedBudget, or lower windowMemory"
            : "Raise it with 'ulimit -l', memlock in /etc/security/limits.conf, systemd's LimitMEMLOCK=infinity or Docker's --ulimit memlock=-1");
  }
}
