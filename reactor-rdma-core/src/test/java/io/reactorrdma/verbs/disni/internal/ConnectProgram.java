package io.reactorrdma.verbs.disni.internal;

import io.reactorrdma.endpoint.ConnectRequest;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaListener;
import io.reactorrdma.verbs.RdmaProvider;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import reactor.core.Exceptions;

/** Listens and connects on the disni provider, and prints what came of it. */
final class ConnectProgram {
  private ConnectProgram() {}

  public static void main(String[] arguments) {
    RdmaEndpoints endpoints =
        RdmaEndpoints.create().settings(settings -> settings.withProvider(RdmaProvider.disni()));
    List<RdmaEndpoint> accepted = new CopyOnWriteArrayList<>();
    try {
      RdmaListener listener = endpoints.listen(new InetSocketAddress(arguments[0], 0)).block();
      listener.requests().flatMap(ConnectRequest::accept).subscribe(accepted::add);
      RdmaEndpoint client =
          endpoints.resolve(listener.localAddress()).flatMap(RdmaEndpoint::connect).block();
      System.out.println("pinned " + client.register(4096).block().size());
      client
          .register(64 << 20)
          .doOnError(e -> System.out.println(e.getMessage()))
          .onErrorComplete()
          .block();
      System.out.println("pinned again " + client.register(4096).block().size());
    } catch (RuntimeException e) {
      System.out.println(Exceptions.unwrap(e).getMessage());
    }
  }
}
