package io.reactorrdma.client;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.util.NetUtil;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.RdmaProvider;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import reactor.test.StepVerifier;

class RdmaClientTest {
  private final RdmaClient client = RdmaClient.create();

  @Test
  void eachMethodLeavesTheOriginalAsItWas() {
    RdmaClient tuned =
        client.connectTimeout(Duration.ofSeconds(1)).provider(RdmaProvider.disni()).port(7000);

    assertThat(tuned.configuration().settings())
        .isEqualTo(
            RdmaSettings.defaults()
                .withConnectTimeout(Duration.ofSeconds(1))
                .withProvider(RdmaProvider.disni()));
    assertThat(client.configuration().settings()).isEqualTo(RdmaSettings.defaults());
    assertThat(client.configuration().remoteAddress().get())
        .isEqualTo(new InetSocketAddress(NetUtil.LOCALHOST4, 6379));
  }

  @Test
  void aRefusalNamesTheAddressAndTheProvider() {
    StepVerifier.create(client.port(1).connect())
        .expectErrorSatisfies(
            error ->
                assertThat(error)
                    .isInstanceOf(ConnectException.class)
                    .hasMessageContaining(
                        "Connection refused: no RDMA server listens at 127.0.0.1:1 (shm)"))
        .verify(PATIENCE);
  }

  @Test
  void anImpossiblePortIsRefusedAtOnce() {
    assertThatThrownBy(() -> client.port(70_000))
        .hasMessage("port must be from 1 to 65535, not 70000");
  }
}
