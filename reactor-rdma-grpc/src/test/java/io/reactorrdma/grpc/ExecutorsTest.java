package io.reactorrdma.grpc;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import io.grpc.testing.integration.Messages.SimpleRequest;
import io.grpc.testing.integration.Messages.SimpleResponse;
import io.grpc.testing.integration.TestServiceGrpc;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.NetUtil;
import io.reactorrdma.channel.TransportMode;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ExecutorsTest {
  private static final InetSocketAddress ANY_PORT = new InetSocketAddress(NetUtil.LOCALHOST4, 0);

  private final EventLoopGroup loops =
      new MultiThreadIoEventLoopGroup(2, NioIoHandler.newFactory());
  private final Deque<Runnable> open = new ArrayDeque<>();
  private final List<String> steps = new CopyOnWriteArrayList<>();

  @AfterEach
  void closeAll() {
    open.forEach(Runnable::run);
    loops.shutdownGracefully(0, 0, SECONDS).syncUninterruptibly();
  }

  /** Returns a stub whose replies name the thread that has served them. */
  private TestServiceGrpc.TestServiceBlockingStub serve(RdmaGrpc rdma, NettyServerBuilder builder)
      throws IOException {
    Server server =
        builder
            .addService(
                new TestServiceGrpc.TestServiceImplBase() {
                  @Override
                  public void unaryCall(SimpleRequest request, StreamObserver<SimpleResponse> out) {
                    String thread = Thread.currentThread().getName();
                    out.onNext(SimpleResponse.newBuilder().setServerId(thread).build());
                    out.onCompleted();
                  }
                })
            .build()
            .start();
    open.push(server::shutdownNow);
    ManagedChannel channel =
        rdma.channelBuilder("127.0.0.1:" + server.getPort(), InsecureChannelCredentials.create())
            .build();
    open.push(channel::shutdownNow);
    return TestServiceGrpc.newBlockingStub(channel).withDeadlineAfter(30, SECONDS);
  }

  private String servingThread(RdmaGrpc rdma, NettyServerBuilder builder) throws IOException {
    return serve(rdma, builder).unaryCall(SimpleRequest.getDefaultInstance()).getServerId();
  }

  @Test
  void aLoopHandsItsTasksOverOnlyWhenItHasFinishedWhatItIsDoing() throws Exception {
    Executor batching = new BatchingExecutor(loops, Runnable::run);
    for (int i = 0; i < 2; i++) {
      steps.clear();
      loops.execute(
          () -> {
            batching.execute(() -> steps.add("headers"));
            batching.execute(() -> steps.add("message"));
            steps.add("read");
          });
      await().untilAsserted(() -> assertThat(steps).containsExactly("read", "headers", "message"));
    }
  }

  @Test
  void otherThreadsAndALoopThatIsEndingHandOverAtOnce() {
    Executor batching = new BatchingExecutor(loops, Runnable::run);
    batching.execute(() -> steps.add("other"));
    loops
        .submit(
            () -> {
              loops.shutdownGracefully(0, 0, SECONDS);
              batching.execute(() -> steps.add("ending"));
              steps.add("after");
            })
        .syncUninterruptibly();

    assertThat(steps).containsExactly("other", "ending", "after");
  }

  @Test
  void aServerHasOurPoolUnlessItIsOnTcpOrWasMadeElsewhere() throws IOException {
    RdmaGrpc rdma = RdmaGrpc.create();
    RdmaGrpc tcp = rdma.mode(TransportMode.TCP);
    NettyServerBuilder made =
        NettyServerBuilder.forAddress(ANY_PORT).executor(task -> new Thread(task, "own").start());

    assertThat(
            servingThread(rdma, rdma.serverBuilder(ANY_PORT, InsecureServerCredentials.create())))
        .startsWith("reactor-rdma-grpc-");
    assertThat(servingThread(tcp, tcp.serverBuilder(ANY_PORT, InsecureServerCredentials.create())))
        .startsWith("grpc-default-executor-");
    assertThat(servingThread(rdma, rdma.configure(made))).isEqualTo("own");
  }

  @Test
  void aCallsOwnExecutorRunsItsCallbacks() throws Exception {
    RdmaGrpc rdma = RdmaGrpc.create();
    var stub = serve(rdma, rdma.serverBuilder(ANY_PORT, InsecureServerCredentials.create()));
    CompletableFuture<String> thread = new CompletableFuture<>();

    TestServiceGrpc.newStub(stub.getChannel())
        .withExecutor(task -> new Thread(task, "the call's").start())
        .unaryCall(
            SimpleRequest.getDefaultInstance(),
            new StreamObserver<>() {
              @Override
              public void onNext(SimpleResponse reply) {
                thread.complete(Thread.currentThread().getName());
              }

              @Override
              public void onError(Throwable failure) {
                thread.completeExceptionally(failure);
              }

              @Override
              public void onCompleted() {}
            });

    assertThat(thread.get(30, SECONDS)).isEqualTo("the call's");
  }

  @Test
  void thePoolsThreadsEndWithTheLoopsAndLateCallbacksStillRun() throws Exception {
    Executor pool = RdmaGrpc.create().runOn(loops).executor();
    Thread idle = CompletableFuture.supplyAsync(Thread::currentThread, pool).get(30, SECONDS);

    loops.shutdownGracefully(0, 0, SECONDS);

    await().until(() -> !idle.isAlive());
    assertThat(CompletableFuture.supplyAsync(() -> "late", pool).get(30, SECONDS))
        .isEqualTo("late");
  }
}
