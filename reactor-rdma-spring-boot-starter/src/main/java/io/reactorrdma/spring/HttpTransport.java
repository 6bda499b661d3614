package io.reactorrdma.spring;

import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaLoopResources;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.spring.internal.properties.BudgetShares;
import io.reactorrdma.spring.internal.properties.PropertyApplier;
import io.reactorrdma.spring.internal.ssl.BundleSslContext;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.ssl.SslBundles;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/** Puts HTTP clients on the starter's pool and transports. Immutable. */
final class HttpTransport {
  private final WebClientProperties properties;
  private final TransportMode mode;
  private final RdmaLoopResources loops;
  private final ConnectionProvider pool;
  private final ObjectProvider<SslBundles> bundles;
  private final List<RdmaHttpClientCustomizer> customizers;

  HttpTransport(
      WebClientProperties properties,
      TransportMode mode,
      RdmaSettings settings,
      ConnectionProvider pool,
      ObjectProvider<SslBundles> bundles,
      List<RdmaHttpClientCustomizer> customizers) {
    this.properties = properties;
    this.mode = mode;
    this.loops =
        new PropertyApplier<>(
                WebClientProperties.PREFIX, RdmaLoopResources.create(settings).mode(mode))
            .set("fallback-after", properties.fallbackAfter(), RdmaLoopResources::fallbackAfter)
            .result();
    this.pool = pool;
    this.bundles = bundles;
    this.customizers = customizers;
  }

  HttpClient newClient() {
    return HttpClient.create(pool);
  }

  /** Applies the customizers, TLS unless the client has its own, and the transports. */
  HttpClient finish(HttpClient started) {
    boolean hasTls = started.configuration().sslProvider() != null;
    HttpClient client = started;
    for (RdmaHttpClientCustomizer customizer : customizers) {
      client = customizer.customize(client);
    }
    // After the customizers, since TLS must offer the protocols that they chose.
    String[] offered =
        List.of(client.configuration().protocols()).contains(HttpProtocol.H2)
            ? new String[] {"h2", "http/1.1"}
            : new String[0];
    client =
        new PropertyApplier<>(WebClientProperties.PREFIX, client)
            .set(
                "ssl.bundle",
                hasTls ? null : properties.ssl().bundle(),
                (c, name) ->
                    c.secure(BundleSslContext.forClient(bundles.getObject(), name, offered)))
            .result()
            .runOn(loops);
    return mode == TransportMode.TCP
        ? client
        : client.option(RdmaChannelOption.BUDGET_PERCENT, BudgetShares.WEBCLIENT_PERCENT);
  }
}
