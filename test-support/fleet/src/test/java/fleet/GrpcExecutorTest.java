package fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.BindableService;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.protobuf.services.HealthStatusManager;
import io.reactorrdma.grpc.RdmaGrpc;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.grpc.server.autoconfigure.GrpcServerExecutorProvider;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Profile;
import org.springframework.grpc.server.GlobalServerInterceptor;
import org.springframework.grpc.server.lifecycle.GrpcServerLifecycle;

class GrpcExecutorTest {
  @EnableAutoConfiguration
  static class Application {
    final AtomicReference<String> thread = new AtomicReference<>();

    @Bean
    BindableService service() {
      return new HealthStatusManager().getHealthService();
    }

    @Bean
    @GlobalServerInterceptor
    ServerInterceptor witness() {
      return new ServerInterceptor() {
        @Override
        public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
          thread.set(Thread.currentThread().getName());
          return next.startCall(call, headers);
        }
      };
    }

    @Bean
    @Profile("own")
    GrpcServerExecutorProvider provider() {
      return () -> task -> new Thread(task, "own").start();
    }
  }

  @ParameterizedTest
  @CsvSource({"default, reactor-rdma-grpc-", "own, own"})
  void servicesRunOnOurPoolUnlessTheApplicationProvidesOne(String profile, String thread) {
    try (ConfigurableApplicationContext context =
        new SpringApplicationBuilder(Application.class)
            .web(WebApplicationType.NONE)
            .profiles(profile)
            .run(
                "--spring.config.name=none",
                "--logging.level.root=warn",
                "--spring.grpc.server.address=127.0.0.1",
                "--spring.grpc.server.port=0",
                "--spring.grpc.server.health.enabled=false",
                "--reactor.rdma.grpc.server.mode=rdma")) {
      String target = "127.0.0.1:" + context.getBean(GrpcServerLifecycle.class).getPort();
      ManagedChannel channel =
          RdmaGrpc.create().channelBuilder(target, InsecureChannelCredentials.create()).build();
      try {
        var unused =
            HealthGrpc.newBlockingStub(channel)
                .withDeadlineAfter(30, TimeUnit.SECONDS)
                .check(HealthCheckRequest.getDefaultInstance());
      } finally {
        channel.shutdownNow();
      }

      assertThat(context.getBean(Application.class).thread.get()).startsWith(thread);
    }
  }
}
