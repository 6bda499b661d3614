package io.reactorrdma.server.resp;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.Counters;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.util.List;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.netty.DisposableServer;

@Lab
class NativeCallsLabTest {
  private static final int REQUESTS = 6400;

  @Test
  void atADepthOf64EachEndMakesUnderOneNativeCallInTenRequests() {
    String host = Machine.labAddress();
    Counters counters = ((VerbsProvider) RdmaProvider.disni()).tracker().counters();
    DisposableServer server =
        RdmaServer.create().host(host).handle(RespHandler.builder().build()).bindNow(PATIENCE);
    RespClient client =
        RespClient.builder(RdmaClient.create().host(host).port(server.port()))
            .timeout(PATIENCE)
            .build();
    try {
      client.call("PING").block(PATIENCE);
      long before = counters.total(Count.NATIVE_CALLS);

      List<RespValue> replies =
          Flux.range(0, REQUESTS)
              .flatMap(i -> client.call("ECHO", "x".repeat(64)), 64)
              .collectList()
              .block(PATIENCE);

      double perEnd = (counters.total(Count.NATIVE_CALLS) - before) / 2.0 / REQUESTS;
      System.out.printf("COUNT %.3f native calls a request at each end%n", perEnd);
      assertThat(replies).hasSize(REQUESTS).containsOnly(RespValue.bulk("x".repeat(64)));
      assertThat(perEnd).isStrictlyBetween(0.0, 0.1);
    } finally {
      client.dispose();
      server.disposeNow(PATIENCE);
    }
  }
}
