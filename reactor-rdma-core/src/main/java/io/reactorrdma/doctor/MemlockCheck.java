package io.reactorrdma.doctor;

import io.reactorrdma.channel.internal.StreamMemory;
import io.reactorrdma.doctor.Diagnosis.Check;
import io.reactorrdma.doctor.Diagnosis.Memlock;
import io.reactorrdma.doctor.Diagnosis.Status;
import io.reactorrdma.endpoint.RdmaSettings;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Works out how many channels fit in the memory that the process may pin. Immutable. */
final class MemlockCheck {
  static final long UNLIMITED = Long.MAX_VALUE;
  private static final long FEW_CONNECTIONS = 100;

  private final long memlockBytes;
  private final long allowedBytes;
  private final long channelBytes;

  MemlockCheck(long memlockBytes, RdmaSettings settings) {
    long budget = settings.pinnedBudget();
    this.memlockBytes = memlockBytes;
    this.allowedBytes = budget == 0 ? memlockBytes : Math.min(budget, memlockBytes);
    this.channelBytes = StreamMemory.pinnedBytes(settings);
  }

  /** Returns the soft memlock limit in the text of /proc/self/limits. */
  static long softLimit(String limits) {
    Matcher limit = Pattern.compile("Max locked memory +([0-9]{1,18}) ").matcher(limits);
    return limit.find() ? Long.parseLong(limit.group(1)) : UNLIMITED;
  }

  Memlock figures() {
    return new Memlock(
        memlockBytes == UNLIMITED ? null : memlockBytes,
        allowedBytes == UNLIMITED ? null : allowedBytes / channelBytes);
  }

  Check check() {
    if (allowedBytes == UNLIMITED) {
      return new Check("memlock", Status.OK, "No limit applies to this process", null);
    }
    long connections = allowedBytes / channelBytes;
    boolean byBudget = allowedBytes < memlockBytes;
    boolean byDefault = channelBytes == StreamMemory.pinnedBytes(RdmaSettings.defaults());
    String detail =
        "%s%d KiB allows at most %d connections with %s settings, at %d KiB each"
            .formatted(
                byBudget ? "A pinnedBudget of " : "",
                allowedBytes / 1024,
                connections,
                byDefault && !byBudget ? "default" : "these",
                channelBytes / 1024);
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
