package io.reactorrdma.benchmarks.programs;

import java.io.IOException;
import java.util.UUID;
import java.util.function.Consumer;

/** One way to offer and to call a service that takes a small record and returns one. */
public interface Quoting {
  /**
   * The system property that picks the way: {@code resp}, {@code command}, {@code webflux} or
   * {@code grpc}.
   */
  String WAY = "benchmark.service";

  /**
   * The system property by which a client's interceptor adds a header, and a server's checks it.
   */
  String INTERCEPTED = "benchmark.intercepted";

  String HEADER = "tenant";
  String TENANT = "6f1c2a52-8d0e-4b7a-9c55-0d3f4f1e7a10";

  /** What travels. */
  record Quote(UUID id, String item, long cents) {
    Quote priced() {
      return new Quote(id, item, cents + 1);
    }
  }

  /** A client. A failure ends the process. */
  interface Stub {
    Quote call(Quote draft);

    void start(Quote draft, Consumer<Quote> onReply);
  }

  /** Starts the server, and returns its port. */
  int serve(String host) throws IOException;

  Stub dial(String host, int port);

  static Quoting chosen() {
    return switch (System.getProperty(WAY, "")) {
      case "resp" -> new RespQuoting();
      case "command" -> new CommandQuoting();
      case "webflux" -> new WebFluxQuoting();
      case "grpc" -> new GrpcQuoting();
      default ->
          throw new IllegalArgumentException("Set " + WAY + " to resp, command, webflux or grpc");
    };
  }
}
