package io.reactorrdma.grpc;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.Server;
import io.grpc.stub.StreamObserver;
import io.grpc.testing.integration.EmptyProtos.Empty;
import io.grpc.testing.integration.TestServiceGrpc;
import io.netty.util.NetUtil;
import io.reactorrdma.testing.Child;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import org.junit.jupiter.api.Test;

class NewJvmTest {
  /** Makes one call. */
  public static final class Program {
    private Program() {}

    public static void main(String[] arguments) throws IOException {
      RdmaGrpc rdma = RdmaGrpc.create();
      Server server =
          rdma.serverBuilder(
                  new InetSocketAddress(NetUtil.LOCALHOST4, 0), InsecureServerCredentials.create())
              .addService(
                  new TestServiceGrpc.TestServiceImplBase() {
                    @Override
                    public void emptyCall(Empty request, StreamObserver<Empty> out) {
                      out.onNext(request);
                      out.onCompleted();
                    }
                  })
              .build()
              .start();
      String target = "127.0.0.1:" + server.getPort();
      var unused =
          TestServiceGrpc.newBlockingStub(
                  rdma.channelBuilder(target, InsecureChannelCredentials.create()).build())
              .emptyCall(Empty.getDefaultInstance());
    }
  }

  /**
   * Mono and Flux bring about 300 classes, which would delay a program that has no use for them.
   */
  @Test
  void aCallLoadsNextToNothingOfReactor() throws IOException {
    try (Child child = Child.java(List.of("-Xlog:class+load"), Program.class)) {
      List<String> loaded = child.awaitSuccess(PATIENCE).lines().toList();

      assertThat(loaded).anyMatch(line -> line.contains("ShmQueuePair "));
      assertThat(loaded).filteredOn(line -> line.contains(" reactor.core.")).hasSizeLessThan(20);
    }
  }
}
