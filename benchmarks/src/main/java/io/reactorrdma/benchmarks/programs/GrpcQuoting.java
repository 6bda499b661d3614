package io.reactorrdma.benchmarks.programs;

import com.google.common.util.concurrent.FutureCallback;
import com.google.common.util.concurrent.Futures;
import com.google.protobuf.Field;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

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

  @Override
  public int serve(String host) throws IOException {
    return GrpcTransport.configure(
            Transport.EPOLL, NettyServerBuilder.forAddress(new InetSocketAddress(host, 0)))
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
    ManagedChannel channel = GrpcTransport.dial(Transport.EPOLL, host, port);
    CallOptions onLoop = CallOptions.DEFAULT.withExecutor(Runnable::run);
    return new Stub() {
      @Override
      public Quote call(Quote draft) {
        return read(
            ClientCalls.blockingUnaryCall(channel, QUOTE, CallOptions.DEFAULT, write(draft)));
      }

      @Override
      public void start(Quote draft, Consumer<Quote> onReply) {
        Futures.addCallback(
            ClientCalls.futureUnaryCall(channel.newCall(QUOTE, onLoop), write(draft)),
            new FutureCallback<>() {
              @Override
              public void onSuccess(@Nullable Field reply) {
                onReply.accept(read(Objects.requireNonNull(reply)));
              }

              @Override
              public void onFailure(Throwable error) {
                Rounds.fail(error);
              }
            },
            Runnable::run);
      }
    };
  }
}
