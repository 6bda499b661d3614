package modular;

import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.resp.RespHandler;
import java.io.IOException;
import java.time.Duration;
import reactor.netty.DisposableServer;

/**
 * Calls a command of its own at the given address, and prints the reply and the transport. Then it
 * serves until standard input has a line or ends.
 */
public final class Modular {
  public static void main(String[] arguments) throws IOException {
    String host = arguments[0];
    RespHandler handler =
        RespHandler.builder()
            .immediate(
                "ADD",
                3,
                request ->
                    RespValue.integer(
                        Long.parseLong(request.string(1)) + Long.parseLong(request.string(2))))
            .build();
    DisposableServer server = RdmaServer.create().host(host).port(7379).handle(handler).bindNow();
    RespClient client =
        RespClient.builder(RdmaClient.create().host(host).port(7379))
            .timeout(Duration.ofMinutes(4))
            .build();
    long sum = client.call("ADD", 40, 2).block().asLong();
    System.out.printf(
        "%d over %s on Java %d in %s%n",
        sum,
        client.transport().orElseThrow(),
        Runtime.version().feature(),
        Modular.class.getModule());
    System.in.read();
    client.dispose();
    server.disposeNow();
  }
}
