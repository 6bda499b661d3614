package io.reactorrdma.server;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.connection.internal.pool.PoolAllocator;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.testing.Child;
import java.util.List;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.DisposableServer;

class LargeUploadTest {
  private static final int TOTAL_BYTES = 200 << 20;

  @Test
  void bothEndsOfAnUploadOf200MibFitInOneHeapOf64() {
    try (Child child = Child.java(List.of("-Xmx64m"), LargeUploadTest.class)) {
      assertThat(child.awaitSuccess()).contains("Arrived: " + List.of(TOTAL_BYTES, TOTAL_BYTES));
    }
  }

  public static void main(String[] arguments) {
    RespHandler handler =
        RespHandler.builder()
            .command(
                "ARRAYS",
                1,
                request ->
                    total(
                        request
                            .upload()
                            .publishOn(Schedulers.single(), 4)
                            .map(bytes -> bytes.length)))
            .command(
                "BUFFERS", 1, request -> total(request.uploadBuffers().map(LargeUploadTest::drop)))
            .build();
    DisposableServer server =
        RdmaServer.create().host("127.0.0.1").handle(handler).bindNow(PATIENCE);
    RespClient client = RespClient.builder(Ends.client(server, TransportMode.RDMA)).build();
    Flux<byte[]> arrays = Flux.range(0, TOTAL_BYTES >> 20).map(i -> new byte[1 << 20]);
    Flux<ByteBuf> buffers =
        Flux.range(0, TOTAL_BYTES >> 16)
            .map(i -> PoolAllocator.INSTANCE.directBuffer(1 << 16).writerIndex(1 << 16));
    System.out.println(
        "Arrived: "
            + client
                .request("ARRAYS", arrays)
                .concatWith(client.request("BUFFERS", buffers))
                .map(RespValue::asLong)
                .collectList()
                .block(PATIENCE));
    client.dispose();
    server.disposeNow(PATIENCE);
  }

  private static Mono<RespValue> total(Flux<Integer> lengths) {
    return lengths.reduce(0, Integer::sum).map(sum -> RespValue.integer(sum));
  }

  private static int drop(ByteBuf buffer) {
    int length = buffer.readableBytes();
    buffer.release();
    return length;
  }
}
