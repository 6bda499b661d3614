package io.reactorrdma.compatibility.survey;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.metrics.RdmaMetrics;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;

/** Finds the meters that a server and a client register when all measuring is turned on. */
final class Meters {
  private Meters() {}

  /** Returns a line for each meter's kind, unit and tag, so that a new tag changes no old line. */
  static List<String> ofSomeTraffic() {
    MeterRegistry registry = new SimpleMeterRegistry();
    new RdmaMetrics().bindTo(registry);
    ObservationRegistry observations = ObservationRegistry.create();
    observations
        .observationConfig()
        .observationHandler(
            DefaultMeterObservationHandler.builder(registry)
                .includeActiveObservationLongTaskTimer(false)
                .build());
    exchange(registry, observations);

    List<String> entries = new ArrayList<>();
    for (Meter meter : registry.getMeters()) {
      Meter.Id id = meter.getId();
      if (!id.getName().startsWith("reactor.rdma.")) {
        continue;
      }
      entries.add(id.getName() + " kind " + id.getType().name().toLowerCase(Locale.ROOT));
      if (id.getBaseUnit() != null) {
        entries.add(id.getName() + " unit " + id.getBaseUnit());
      }
      for (Tag tag : id.getTags()) {
        entries.add(id.getName() + " tag " + tag.getKey() + "=" + tag.getValue());
      }
    }
    return entries;
  }

  private static void exchange(MeterRegistry registry, ObservationRegistry observations) {
    RespHandler handler =
        RespHandler.builder()
            .include(Cache.create())
            .command("FAIL", 1, request -> Mono.error(new RespException("ERR as asked")))
            .metrics(registry)
            .observations(observations)
            .build();
    DisposableServer server = RdmaServer.create().port(0).handle(handler).bindNow();
    RespClient client =
        RespClient.builder(RdmaClient.create().port(server.port()))
            .timeout(Duration.ofMinutes(1))
            .metrics(registry)
            .observations(observations)
            .build();
    Flux.just(
            client.call("GET", "key"),
            client.call("CLIENT", "ID"),
            client.call("FAIL"),
            client.call("GET"),
            client.call("NO-SUCH-COMMAND"),
            // A command is recorded around the time of its reply, so the last adds no new tag.
            client.call("GET", "key"))
        .concatMap(call -> call.onErrorComplete(RespException.class))
        .blockLast();
  }
}
