package fleet;

import com.google.protobuf.StringValue;
import io.grpc.BindableService;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.reactorrdma.spring.RespCommand;
import io.reactorrdma.spring.RespController;
import java.time.Duration;
import java.util.List;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.grpc.client.GrpcChannelFactory;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Both services. A front calls a back over HTTP and over gRPC, and counts that in Redis. */
@SpringBootApplication(proxyBeanMethods = false)
@RestController
@RespController
public class Service {
  /** What each call takes to each service, so that even a few calls make a connection busy. */
  static final int LOAD_BYTES = 64 * 1024;

  private static final String PADDING = " ".repeat(LOAD_BYTES);
  private static final MethodDescriptor<StringValue, StringValue> ECHO =
      MethodDescriptor.newBuilder(
              ProtoUtils.marshaller(StringValue.getDefaultInstance()),
              ProtoUtils.marshaller(StringValue.getDefaultInstance()))
          .setType(MethodDescriptor.MethodType.UNARY)
          .setFullMethodName("Back/Echo")
          .build();

  private final WebClient http;
  private final List<ManagedChannel> backs;
  private final ReactiveStringRedisTemplate redis;

  Service(
      WebClient.Builder builder,
      @Qualifier("rdmaClientHttpConnector") ClientHttpConnector connector,
      GrpcChannelFactory channels,
      ReactiveStringRedisTemplate redis) {
    this.http = builder.clientConnector(connector).build();
    this.backs = List.of(channels.createChannel("back0"), channels.createChannel("back1"));
    this.redis = redis;
  }

  public static void main(String[] arguments) {
    SpringApplication.run(Service.class, arguments);
  }

  @GetMapping("/echo")
  @RespCommand("SAY")
  String echo(String text) {
    return text + PADDING;
  }

  /** The instances share a JVM, where one that stops would end Reactor Netty's global loops. */
  @Bean
  static ReactorResourceFactory ownLoops() {
    ReactorResourceFactory resources = new ReactorResourceFactory();
    resources.setUseGlobalResources(false);
    resources.setShutdownQuietPeriod(Duration.ofMillis(50));
    return resources;
  }

  @Bean
  static BindableService back() {
    return () ->
        ServerServiceDefinition.builder("Back")
            .addMethod(
                ECHO,
                ServerCalls.asyncUnaryCall(
                    (text, out) -> {
                      out.onNext(StringValue.of(text.getValue() + PADDING));
                      out.onCompleted();
                    }))
            .build();
  }

  @GetMapping("/work")
  Mono<String> work(int back, String address, String text) {
    // A back that has just restarted is in gRPC's pause between two attempts.
    Mono<StringValue> grpc =
        Mono.fromCallable(
                () ->
                    ClientCalls.blockingUnaryCall(
                        backs.get(back),
                        ECHO,
                        CallOptions.DEFAULT.withWaitForReady(),
                        StringValue.of(text)))
            .subscribeOn(Schedulers.boundedElastic());
    return http.get()
        .uri("http://" + address + "/echo?text=" + text)
        .retrieve()
        .bodyToMono(String.class)
        .zipWith(grpc, (first, second) -> first.strip() + second.getValue().strip())
        .delayUntil(both -> redis.opsForValue().set("last", both + PADDING))
        .delayUntil(both -> redis.opsForValue().increment("calls"));
  }
}
