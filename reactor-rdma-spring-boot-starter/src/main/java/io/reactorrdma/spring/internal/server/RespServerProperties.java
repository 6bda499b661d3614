package io.reactorrdma.spring.internal.server;

import io.netty.handler.ssl.ClientAuth;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.spring.internal.settings.Transport;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The RESP server.
 *
 * @param port Port on which to serve commands, or 0 for a free one. Setting it starts the server.
 * @param host Address to listen at. A loopback address means shared memory.
 * @param mode Transports to listen on.
 * @param password Password with which clients must log in, unless there is an Authenticator bean.
 * @param maxReplyElements Most elements that a Flux returned by a command may have.
 * @param maxBlockingCalls Most blocking commands that may run at once. By default 2,048, or 16,384
 *     on virtual threads.
 * @param maxQueuedCalls Most further blocking commands that may wait. By default 1,024.
 * @param bearerToken Whether a call needs a bearer token. By default it does if the application can
 *     check tokens and the server has no login.
 */
@ConfigurationProperties(prefix = RespServerProperties.PREFIX, ignoreUnknownFields = false)
record RespServerProperties(
    @Nullable Integer port,
    @DefaultValue("127.0.0.1") String host,
    @DefaultValue("rdma") TransportMode mode,
    @Nullable String password,
    @DefaultValue("65536") int maxReplyElements,
    @Nullable Integer maxBlockingCalls,
    @Nullable Integer maxQueuedCalls,
    @Nullable BearerToken bearerToken,
    @DefaultValue Ssl ssl)
    implements Transport.Choice {
  static final String PREFIX = "reactor.rdma.server";

  /**
   * The server's TLS.
   *
   * @param bundle Name of the SSL bundle with the server's key. Setting it requires TLS.
   * @param clientAuth Whether clients must show a certificate that the bundle trusts.
   */
  record Ssl(@Nullable String bundle, @DefaultValue("none") ClientCertificate clientAuth) {}

  enum BearerToken {
    REQUIRED,
    OPTIONAL,
    IGNORED
  }

  enum ClientCertificate {
    NONE(ClientAuth.NONE),
    WANT(ClientAuth.OPTIONAL),
    NEED(ClientAuth.REQUIRE);

    final ClientAuth inNetty;

    ClientCertificate(ClientAuth inNetty) {
      this.inNetty = inNetty;
    }
  }
}
