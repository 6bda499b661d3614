package io.reactorrdma.benchmarks.programs;

import io.netty.buffer.Unpooled;
import io.netty.handler.ssl.SslContext;
import java.util.Arrays;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.resources.LoopResources;

/**
 * Posts a byte array to an {@link HttpEchoServer}, and blocks for the answer as another. Takes the
 * host, the port and the transport, and the variants of {@link Callers}.
 */
public final class HttpEchoClient implements Callers.Echo {
  private final ConnectionProvider pool;
  private final HttpClient client;

  private HttpEchoClient(ConnectionProvider pool, HttpClient client) {
    this.pool = pool;
    this.client = client;
  }

  public static void main(String[] arguments) {
    Rounds.follow(
        () -> {
          Transport transport = Transport.valueOf(arguments[2]);
          if (transport == Transport.LOCAL) {
            HttpEchoServer.start(transport, arguments[0]);
          }
          LoopResources loops = transport.loops();
          SslContext tls = Tls.IS_ON ? Tls.client().build() : null;
          return new Callers(
              () -> {
                ConnectionProvider pool = ConnectionProvider.create("benchmark");
                HttpClient client =
                    transport.httpClient(pool, loops, arguments[0], Integer.parseInt(arguments[1]));
                return new HttpEchoClient(
                    pool, tls == null ? client : client.secure(spec -> spec.sslContext(tls)));
              });
        });
  }

  @Override
  public Caller.Call of(byte[] message) {
    return () -> Caller.check(Arrays.equals(message, echo(message)));
  }

  @Override
  public void close() {
    pool.disposeLater().block();
  }

  private byte[] echo(byte[] sent) {
    return client
        .post()
        .uri("/")
        .send(Mono.fromSupplier(() -> Unpooled.wrappedBuffer(sent)))
        .responseSingle((response, body) -> body.asByteArray())
        .blockOptional()
        .orElseThrow();
  }
}
