package io.reactorrdma.doctor;

import io.reactorrdma.channel.internal.wire.StreamLayout;
import io.reactorrdma.doctor.Diagnosis.Check;
import io.reactorrdma.doctor.Diagnosis.DeviceCapabilities;
import io.reactorrdma.doctor.Diagnosis.Status;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.internal.Capabilities;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Says what a device can do, and what follows from each thing that it cannot. */
final class FeatureChecks {
  private static final int FEW_DOMAINS = 10_000;

  private FeatureChecks() {}

  static DeviceCapabilities describe(Capabilities device) {
    return new DeviceCapabilities(
        device.device(),
        device.transport().title,
        device.maxInline(),
        device.maxScatterGather(),
        device.maxReadScatterGather(),
        device.completionVectors(),
        Stream.of(DeviceFeature.values()).filter(device::has).toList());
  }

  static List<Check> of(Capabilities device) {
    String name = device.device();
    if (device.transport() == Capabilities.Transport.OTHER) {
      return List.of(
          new Check(
              "features",
              Status.FAIL,
              name + " has no reliable connected queue pairs. Amazon's EFA is such a device",
              "Use another device's address, or TCP"));
    }
    List<Check> checks = new ArrayList<>();
    for (DeviceFeature feature : DeviceFeature.values()) {
      if (!device.has(feature)) {
        checks.add(
            feature == DeviceFeature.WRITE_WITH_IMMEDIATE
                ? new Check(
                    "features",
                    Status.WARN,
                    name + " has no " + consequence(feature),
                    "Use TCP to reach Valkey, and a current reactor-rdma at both ends of RDMA")
                : new Check(
                    "features", Status.INFO, name + " has no " + consequence(feature), null));
      }
    }
    if (!StreamLayout.allowsSharedMode(device)) {
      checks.add(
          new Check(
              "features",
              Status.INFO,
              "On " + name + ", each channel has its own receives even if sharedPool is set",
              null));
    }
    if (device.maxDomains() < FEW_DOMAINS) {
      checks.add(
          new Check(
              "features",
              Status.INFO,
              "%s has %d protection domains, so all processes together can hold about that many connections on it"
                  .formatted(name, device.maxDomains()),
              null));
    }
    return checks;
  }

  private static String consequence(DeviceFeature lacking) {
    return switch (lacking) {
      case WRITE_WITH_IMMEDIATE -> "write with immediate, so Valkey's protocol cannot run on it";
      case SEND_WITH_IMMEDIATE -> "send with immediate, so endpoints refuse sendWithImmediate";
      case SEND_WITH_INVALIDATE -> "send with invalidate, so endpoints refuse sendWithInvalidate";
      case ATOMICS -> "atomic operations, so endpoints refuse compareAndSwap and fetchAndAdd";
      case WINDOWS -> "memory windows, so endpoints refuse bindWindow";
      case SHARED_RECEIVE_QUEUE -> "shared receive queue";
      case ON_DEMAND_PAGING -> "on-demand paging, so all registered memory is pinned";
      case RNR_RETRY ->
          "RNR retry, so channels count their receives, and an endpoint must post each receive before its peer sends";
      case READ_WITH_LOCAL_RIGHTS ->
          "read with local rights, so the region that a read lands in needs REMOTE_WRITE";
    };
  }
}
