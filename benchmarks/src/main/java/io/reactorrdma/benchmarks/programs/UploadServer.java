package io.reactorrdma.benchmarks.programs;

import com.google.protobuf.ByteString;
import com.google.protobuf.BytesValue;
import com.google.protobuf.Int64Value;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.netty.buffer.ByteBuf;
import io.reactorrdma.api.RespService;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.RespServices;
import java.io.IOException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Takes uploads on its event loop: as a typed service on our transport, and else with grpc-java. It
 * answers with the sum of each piece's {@link #mark}. Takes the host and the transport.
 */
public final class UploadServer {
  @RespService
  interface Store {
    Mono<Long> put(Flux<ByteBuf> pieces);
  }

  static final MethodDescriptor<BytesValue, Int64Value> PUT =
      MethodDescriptor.newBuilder(
              ProtoUtils.marshaller(BytesValue.getDefaultInstance()),
              ProtoUtils.marshaller(Int64Value.getDefaultInstance()))
          .setType(MethodDescriptor.MethodType.CLIENT_STREAMING)
          .setFullMethodName("Store/Put")
          .build();

  private UploadServer() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Transport transport = Transport.valueOf(arguments[1]);
    System.out.println(
        "Ready "
            + (transport == Transport.RDMA ? typed(arguments[0]) : grpc(transport, arguments[0])));
    Thread.currentThread().join();
  }

  /** Stands for a piece, without the cost of reading all of it. */
  static long mark(int length, byte first, byte last) {
    return (long) length + 256 * first + last;
  }

  private static int typed(String host) {
    Store store = pieces -> pieces.map(UploadServer::take).reduce(0L, Long::sum);
    RespHandler handler =
        RespHandler.builder().include(RespServices.create().serve(Store.class, store)).build();
    return Transport.RDMA.serve(host, handler).port();
  }

  private static long take(ByteBuf piece) {
    long mark =
        mark(
            piece.readableBytes(),
            piece.getByte(piece.readerIndex()),
            piece.getByte(piece.writerIndex() - 1));
    piece.release();
    return mark;
  }

  private static int grpc(Transport transport, String host) throws IOException {
    return GrpcTransport.configure(
            transport, NettyServerBuilder.forAddress(GrpcTransport.listenAddress(transport, host)))
        .directExecutor()
        .addService(
            ServerServiceDefinition.builder("Store")
                .addMethod(PUT, ServerCalls.asyncClientStreamingCall(Receiver::new))
                .build())
        .build()
        .start()
        .getPort();
  }

  private static final class Receiver implements StreamObserver<BytesValue> {
    private final StreamObserver<Int64Value> out;
    private long sum;

    Receiver(StreamObserver<Int64Value> out) {
      this.out = out;
    }

    @Override
    public void onNext(BytesValue message) {
      ByteString piece = message.getValue();
      sum += mark(piece.size(), piece.byteAt(0), piece.byteAt(piece.size() - 1));
    }

    @Override
    public void onError(Throwable error) {
      Rounds.fail(error);
    }

    @Override
    public void onCompleted() {
      out.onNext(Int64Value.of(sum));
      out.onCompleted();
    }
  }
}
