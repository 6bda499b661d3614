/** The command, which has no API. It is open because picocli and Gson use reflection. */
@SuppressWarnings({"module", "requires-automatic", "requires-transitive-automatic"})
open module io.reactorrdma.cli {
  requires HdrHistogram;
  requires com.google.gson;
  requires info.picocli;
  requires io.prometheus.metrics.exporter.httpserver;
  requires io.reactorrdma.client;
  requires io.reactorrdma.server;
  requires jdk.httpserver;
  requires micrometer.core;
  requires micrometer.registry.prometheus;
  requires org.jline.reader;
  requires org.jline.terminal;
  requires org.slf4j;
}
