package io.reactorrdma.channel;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.resolver.ResolvedAddressTypes;
import io.netty.resolver.dns.DnsAddressResolverGroup;
import io.netty.resolver.dns.SingletonDnsServerAddressStreamProvider;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.NameServer;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;
import reactor.netty.udp.UdpServer;

class ShmReactorNettyTest extends ReactorNettyContract {
  ShmReactorNettyTest() {
    super(Fabric.shm(), TransportKind.SHARED_MEMORY);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void namesAreLookedUpOverOrdinarySockets(boolean truncated) throws IOException {
    NameServer names = fabric.closeLater(new NameServer(truncated));
    HttpClient client =
        serve(HttpProtocol.HTTP11, ReactorNettyContract::hello)
            .resolver(
                spec ->
                    spec.searchDomains(List.of())
                        .resolvedAddressTypes(ResolvedAddressTypes.IPV4_ONLY)
                        .dnsAddressResolverGroupProvider(
                            builder ->
                                new DnsAddressResolverGroup(
                                    builder.nameServerProvider(
                                        new SingletonDnsServerAddressStreamProvider(
                                            names.address())))))
            .host("service.test");
    assertThat(get(client, "/")).isEqualTo("hello");
    assertThat(names.queries()).isEqualTo(truncated ? List.of("udp", "tcp") : List.of("udp"));
  }

  @Test
  void theDefaultResolverFindsLocalhost() {
    HttpClient client = serve(HttpProtocol.HTTP11, ReactorNettyContract::hello);
    assertThat(get(client.host("localhost"), "/")).isEqualTo("hello");
  }

  @Test
  void datagramsAreRefusedWhileStreamsWork() {
    assertThatThrownBy(() -> UdpServer.create().host("127.0.0.1").runOn(LOOPS).bindNow(PATIENCE))
        .hasStackTraceContaining("RDMA cannot stand in for a DatagramChannel");
    assertThat(get(serve(HttpProtocol.HTTP11, ReactorNettyContract::hello), "/"))
        .isEqualTo("hello");
  }

  @Test
  void equalResourcesShareAPooledConnection() {
    HttpClient client =
        serve(
            HttpProtocol.HTTP11,
            routes ->
                routes.get(
                    "/",
                    (request, response) ->
                        response.sendString(Mono.just("" + request.remoteAddress()))));
    assertThat(get(client.runOn(RdmaLoopResources.create(SETTINGS)), "/"))
        .isEqualTo(get(client, "/"));
  }
}
