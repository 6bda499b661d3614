package io.reactorrdma.cli.serve;

import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.netty.util.NetUtil;
import io.prometheus.metrics.exporter.httpserver.HTTPServer;
import io.reactorrdma.cli.common.PortNumber;
import io.reactorrdma.cli.common.Usage;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.metrics.RdmaMetrics;
import io.reactorrdma.server.resp.RespHandler;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Offers the process's meters to Prometheus, on threads of its own, until the process ends. */
final class MetricsOptions {
  @Option(
      names = "--metrics-port",
      paramLabel = "N",
      converter = PortNumber.class,
      description = "Offer Prometheus metrics over HTTP on this port; 0 picks a free one.")
  @Nullable Integer port;

  @Option(
      names = "--metrics-bind",
      paramLabel = "ADDR",
      description = "Address for the metrics, which need no password. Default: 127.0.0.1.")
  String host = "127.0.0.1";

  /** Listens, and returns the URL to scrape, or nothing if no port was given. */
  Optional<String> offer(RespHandler.Builder commands) throws IOException {
    if (port == null) {
      return Optional.empty();
    }
    InetSocketAddress local = Usage.address("--metrics-bind", host, port);
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    new RdmaMetrics().bindTo(registry);
    new JvmMemoryMetrics().bindTo(registry);
    commands.metrics(registry);
    try {
      HTTPServer server =
          HTTPServer.builder()
              .inetAddress(local.getAddress())
              .port(port)
              .registry(registry.getPrometheusRegistry())
              .buildAndStart();
      InetSocketAddress bound = new InetSocketAddress(local.getAddress(), server.getPort());
      return Optional.of("http://" + NetUtil.toSocketAddressString(bound) + "/metrics");
    } catch (IOException e) {
      throw new IOException(
          "Cannot offer metrics on %s (%s); choose another --metrics-port or --metrics-bind"
              .formatted(NetUtil.toSocketAddressString(local), Doctor.describe(e)));
    }
  }
}
