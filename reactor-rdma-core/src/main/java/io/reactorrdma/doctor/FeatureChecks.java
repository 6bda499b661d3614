package io.reactorrdma.doctor;

import io.reactorrdma.channel.internal.wire.StreamLayout;
import io.reactorrdma.doctor.Diagnosis.Check;
import io.reactorrdma.doctor.Diagnosis.DeviceCapabilities;
import io.reactorrdma.doctor.Diagnosis.Status;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.internal.Capabilities;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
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
    Consumer<String> note = detail -> checks.add(new Check("features", Status.INFO, detail, null));
    for (DeviceFeature feature : DeviceFeature.values()) {
      if (device.has(feature)) {
        continue;
      }
      String detail = name + " has no " + consequence(feature);
      if (feature == DeviceFeature.WRITE_WITH_IMMEDIATE) {
        String fix = "Use TCP to reach Valkey, and a current reactor-rdma at both ends of RDMA";
        checks.add(new Check("features", Status.WARN, detail, fix));
      } else {
        note.accept(detail);
      }
    }
    if (!StreamLayout.allowsSharedMode(device)) {
      note.accept("On " + name + ", each channel has its own receives even if sharedPool is set");
    }
    if (device.maxDomains() < FEW_DOMAINS) {
      note.accept(
          "%s has %d protection domains, so all processes together can hold about that many connections on it"
              .formatted(name, device.maxDomains()));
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
