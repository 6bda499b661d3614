package io.reactorrdma.benchmarks.programs;

import com.google.protobuf.Field;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * grpc-java on TCP. Like ours, the handler runs on the event loop. The message is one of Protobuf's
 * own generated classes, which has two strings and a number.
 */
final class GrpcQuoting implements Quoting {
  private static final MethodDescriptor<Field, Field> QUOTE =
      MethodDescriptor.newBuilder(
              ProtoUtils.marshaller(Field.getDefaultInstance()),
              ProtoUtils.marshaller(Field.getDefaultInstance()))
          .setType(MethodType.UNARY)
          .setFullMethodName("Quotes/Quote")
          .build();

  private static final Metadata.Key<String> KEY =
      Metadata.Key.of(HEADER, Metadata.ASCII_STRING_MARSHALLER);

  private static final class Checking implements ServerInterceptor {
    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
        ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
      Caller.check(TENANT.equals(headers.get(KEY)));
      return next.startCall(call, headers);
    }
  }

  @Override
  public int serve(String host) throws IOException {
    NettyServerBuilder builder = NettyServerBuilder.forAddress(new InetSocketAddress(host, 0));
    if (Boolean.getBoolean(INTERCEPTED)) {
      builder.intercept(new Checking());
    }
    return GrpcTransport.configure(Transport.EPOLL, builder)
        .directExecutor()
        .addService(
            ServerServiceDefinition.builder("Quotes")
                .addMethod(QUOTE, ServerCalls.asyncUnaryCall(GrpcQuoting::quote))
                .build())
        .build()
        .start()
        .getPort();
  }

  private static void quote(Field draft, StreamObserver<Field> out) {
    out.onNext(write(read(draft).priced()));
    out.onCompleted();
  }

  private static Field write(Quote quote) {
    return Field.newBuilder()
        .setTypeUrl(quote.id().toString())
        .setName(quote.item())
        .setNumber((int) quote.cents())
        .build();
  }

  private static Quote read(Field message) {
    return new Quote(UUID.fromString(message.getTypeUrl()), message.getName(), message.getNumber());
  }

  @Override
  public Stub dial(String host, int port) {
    Channel plain = GrpcTransport.dial(Transport.EPOLL, host, port);
    Metadata headers = new Metadata();
    headers.put(KEY, TENANT);
    Channel channel =
        Boolean.getBoolean(INTERCEPTED)
            ? ClientInterceptors.intercept(
                plain, MetadataUtils.newAttachHeadersInterceptor(headers))
            : plain;
    CallOptions onLoop = CallOptions.DEFAULT.withExecutor(Runnable::run);
    return new Stub() {
      @Override
      public Quote call(Quote draft) {
        return read(
            ClientCalls.blockingUnaryCall(channel, QUOTE, CallOptions.DEFAULT, write(draft)));
      }

      @Override
      public void start(Quote draft, Consumer<Quote> onReply) {
        ClientCalls.asyncUnaryCall(
            channel.newCall(QUOTE, onLoop),
            write(draft),
            new StreamObserver<>() {
              @Override
              public void onNext(Field reply) {
                onReply.accept(read(reply));
              }

              @Override
              public void onError(Throwable error) {
                Rounds.fail(error);
              }

              @Override
              public void onCompleted() {}
            });
      }
    };
  }
}
