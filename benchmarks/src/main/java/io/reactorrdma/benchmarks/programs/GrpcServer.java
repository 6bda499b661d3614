package io.reactorrdma.benchmarks.programs;

import com.google.protobuf.BytesValue;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.GrpcSslContexts;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.reactorrdma.grpc.RdmaGrpc;

/**
 * Echoes a Protobuf message once, or again and again until it is cancelled. Takes the host and the
 * transport.
 */
public final class GrpcServer {
  static final MethodDescriptor<BytesValue, BytesValue> ECHO = method("Echo", MethodType.UNARY);
  static final MethodDescriptor<BytesValue, BytesValue> REPEAT =
      method("Repeat", MethodType.SERVER_STREAMING);

  private GrpcServer() {}

  public static void main(String[] arguments) throws Exception {
    Transport transport = Transport.valueOf(arguments[1]);
    Server server = start(transport, arguments[0]);
    GrpcTransport.announce(transport, server::getPort);
    server.awaitTermination();
  }

  static Server start(Transport transport, String host) throws Exception {
    NettyServerBuilder builder =
        NettyServerBuilder.forAddress(GrpcTransport.listenAddress(transport, host));
    if (Tls.IS_ON) {
      builder.sslContext(GrpcSslContexts.configure(Tls.server()).build());
    }
    if (transport == Transport.RDMA) {
      builder.executor(RdmaGrpc.create().executor()); // As serverBuilder does.
    }
    return GrpcTransport.configure(transport, builder)
        .addService(
            ServerServiceDefinition.builder("Benchmark")
                .addMethod(ECHO, ServerCalls.asyncUnaryCall(GrpcServer::echo))
                .addMethod(REPEAT, ServerCalls.asyncServerStreamingCall(GrpcServer::repeat))
                .build())
        .build()
        .start();
  }

  private static MethodDescriptor<BytesValue, BytesValue> method(String name, MethodType type) {
    var bytes = ProtoUtils.marshaller(BytesValue.getDefaultInstance());
    return MethodDescriptor.newBuilder(bytes, bytes)
        .setType(type)
        .setFullMethodName("Benchmark/" + name)
        .build();
  }

  private static void echo(BytesValue message, StreamObserver<BytesValue> out) {
    out.onNext(message);
    out.onCompleted();
  }

  private static void repeat(BytesValue message, StreamObserver<BytesValue> observer) {
    ServerCallStreamObserver<BytesValue> out = (ServerCallStreamObserver<BytesValue>) observer;
    out.setOnCancelHandler(() -> {});
    out.setOnReadyHandler(
        () -> {
          while (out.isReady()) {
            out.onNext(message);
          }
        });
  }
}
