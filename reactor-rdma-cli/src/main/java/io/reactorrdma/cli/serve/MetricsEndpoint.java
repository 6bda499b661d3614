package io.reactorrdma.cli.serve;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.netty.util.NetUtil;
import io.prometheus.metrics.exporter.httpserver.HTTPServer;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.metrics.RdmaMetrics;
import java.io.IOException;
import java.net.InetAddress;

/** Offers the process's meters to Prometheus, on threads of its own, until the process ends. */
final class MetricsEndpoint {
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

  MetricsEndpoint() {
    new RdmaMetrics().bindTo(registry);
    new JvmMemoryMetrics().bindTo(registry);
  }

  MeterRegistry registry() {
    return registry;
  }

  /** Listens, and returns the URL to scrape. */
  String listen(InetAddress address, int port) throws IOException {
    String host = NetUtil.toAddressString(address);
    try {
      HTTPServer server =
          HTTPServer.builder()
              .inetAddress(address)
              .port(port)
              .registry(registry.getPrometheusRegistry())
              .buildAndStart();
      return "http://" + NetUtil.toSocketAddressString(host, server.getPort()) + "/metrics";
    } catch (IOException e) {
      throw new IOException(
          "Cannot offer metrics on %s (%s); choose another --metrics-port or --metrics-bind"
              .formatted(NetUtil.toSocketAddressString(host, port), Doctor.describe(e)));
    }
  }
}
