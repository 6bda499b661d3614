package io.reactorrdma.endpoint;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.fixtures.Fabric;
import java.net.InetSocketAddress;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Makes listeners and endpoints that are closed when the test ends. */
abstract class EndpointFixture {
  @RegisterExtension final Fabric fabric;
  final RdmaEndpoints endpoints = RdmaEndpoints.create();
  RdmaEndpoint client;
  RdmaEndpoint server;

  EndpointFixture(Fabric fabric) {
    this.fabric = fabric;
  }

  RdmaListener listen(RdmaEndpoints with) {
    RdmaListener listener = with.listen(fabric.address(0)).block(PATIENCE);
    fabric.closeLater(() -> listener.close().block(PATIENCE));
    return listener;
  }

  static BlockingQueue<ConnectRequest> requests(RdmaListener listener) {
    BlockingQueue<ConnectRequest> requests = new LinkedTransferQueue<>();
    listener.requests().subscribe(requests::add);
    return requests;
  }

  RdmaEndpoint resolve(RdmaEndpoints with, InetSocketAddress remote) {
    return closeLater(with.resolve(remote).block(PATIENCE));
  }

  RdmaEndpoint closeLater(RdmaEndpoint endpoint) {
    fabric.closeLater(() -> endpoint.close().block(PATIENCE));
    return endpoint;
  }

  void connect() {
    connect(endpoints, endpoints);
  }

  void connect(RdmaEndpoints forClient, RdmaEndpoints forServer) {
    RdmaListener listener = listen(forServer);
    var accepted = listener.requests().next().flatMap(ConnectRequest::accept).toFuture();
    client = resolve(forClient, listener.localAddress()).connect().block(PATIENCE);
    server = closeLater(Mono.fromFuture(accepted).block(PATIENCE));
  }

  static Throwable failureOf(Publisher<?> publisher) {
    Throwable failure = Flux.from(publisher).then().materialize().block(PATIENCE).getThrowable();
    assertThat(failure).as("the failure").isNotNull();
    return failure;
  }
}
