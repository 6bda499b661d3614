package io.reactorrdma.benchmarks.programs;

import io.netty.buffer.Unpooled;
import java.util.Arrays;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;

/**
 * Posts a byte array to an {@link HttpEchoServer}, and blocks for the answer as another. Takes the
 * host, the port and the transport. A variant is {@code BYTES GAP_US}.
 */
public final class HttpEchoClient {
  private HttpEchoClient() {}

  public static void main(String[] arguments) {
    Rounds.follow(
        () -> {
          HttpClient client =
              Transport.valueOf(arguments[2])
                  .httpClient(arguments[0], Integer.parseInt(arguments[1]));
          return (endNs, variant) -> {
            String[] words = variant.split(" ", -1);
            byte[] sent = Caller.payload(Integer.parseInt(words[0]));
            return Caller.run(
                endNs,
                Long.parseLong(words[1]),
                () -> Caller.check(Arrays.equals(sent, echo(client, sent))));
          };
        });
  }

  private static byte[] echo(HttpClient client, byte[] sent) {
    return client
        .post()
        .uri("/")
        .send(Mono.fromSupplier(() -> Unpooled.wrappedBuffer(sent)))
        .responseSingle((response, body) -> body.asByteArray())
        .blockOptional()
        .orElseThrow();
  }
}
