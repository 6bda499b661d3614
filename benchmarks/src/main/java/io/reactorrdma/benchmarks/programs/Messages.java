package io.reactorrdma.benchmarks.programs;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.endpoint.MemoryRegion;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaListener;
import io.reactorrdma.endpoint.ReceivedMessage;
import io.reactorrdma.endpoint.WorkRequest;
import java.net.InetSocketAddress;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.Connection;

/** Echoes byte arrays on endpoints, or on the nearest that TCP has: a bare stream. */
final class Messages {
  private static final int LONGEST = InterfacesServer.LONGEST;

  private Messages() {}

  /** Returns the port. */
  static int serve(Transport transport, String host) {
    if (transport != Transport.RDMA) {
      return transport.serve(host, (in, out) -> out.send(in.receive().retain())).port();
    }
    RdmaListener listener =
        requireNonNull(RdmaEndpoints.create().listen(new InetSocketAddress(host, 0)).block());
    listener
        .requests()
        .flatMap(request -> Flux.usingWhen(request.accept(), Messages::echo, RdmaEndpoint::close))
        .subscribe(null, Rounds::fail);
    return listener.localAddress().getPort();
  }

  private static Mono<Void> echo(RdmaEndpoint endpoint) {
    return send(endpoint, endpoint.messages(LONGEST).map(ReceivedMessage::bytes));
  }

  /** One region will do, since a message is sent only when the last has been answered. */
  private static Mono<Void> send(RdmaEndpoint endpoint, Flux<byte[]> messages) {
    return endpoint
        .register(LONGEST)
        .flatMap(memory -> endpoint.executeAll(messages.map(bytes -> sendOf(memory, bytes))));
  }

  private static WorkRequest sendOf(MemoryRegion memory, byte[] bytes) {
    return WorkRequest.send(memory.put(0, bytes), 0, bytes.length);
  }

  static InterfacesClient.Echo dial(Transport transport, String host, int port) {
    Sinks.Many<byte[]> sent = Sinks.many().unicast().onBackpressureBuffer();
    BlockingQueue<byte[]> received = new LinkedBlockingQueue<>();
    if (transport == Transport.RDMA) {
      RdmaEndpoint endpoint =
          requireNonNull(
              RdmaEndpoints.create()
                  .resolve(new InetSocketAddress(host, port))
                  .flatMap(RdmaEndpoint::connect)
                  .block());
      endpoint.messages(LONGEST).subscribe(message -> received.add(message.bytes()), Rounds::fail);
      send(endpoint, sent.asFlux()).subscribe(null, Rounds::fail);
    } else {
      Connection connection = transport.dialer(host, port).get();
      connection.inbound().receive().asByteArray().subscribe(received::add, Rounds::fail);
      connection.outbound().sendByteArray(sent.asFlux()).then().subscribe(null, Rounds::fail);
    }
    return message -> {
      sent.tryEmitNext(message).orThrow();
      return gather(received, message.length);
    };
  }

  private static byte[] gather(BlockingQueue<byte[]> parts, int length)
      throws InterruptedException {
    byte[] part = parts.take();
    if (part.length == length) {
      return part;
    }
    byte[] whole = new byte[length];
    for (int at = 0; ; part = parts.take()) {
      System.arraycopy(part, 0, whole, at, part.length);
      at += part.length;
      if (at == length) {
        return whole;
      }
    }
  }
}
