package io.reactorrdma.benchmarks.programs;

import com.google.protobuf.BytesValue;
import com.google.protobuf.Int64Value;
import com.google.protobuf.UnsafeByteOperations;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ClientResponseObserver;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.reactorrdma.benchmarks.programs.UploadServer.Store;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.service.RespServices;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Flux;

/**
 * Uploads to an {@link UploadServer}, one upload at a time. Each sends one piece again and again,
 * from where its library sends fastest. Takes the host, the port and the transport. A variant is
 * the size of a piece.
 */
public final class UploadClient {
  public static final int BYTES = 200 << 20;

  private interface Uploader {
    /** Sends a piece this many times, and returns the server's answer. */
    long upload(byte[] piece, int count);
  }

  private UploadClient() {}

  public static void main(String[] arguments) {
    Rounds.follow(
        () -> {
          int port = Integer.parseInt(arguments[1]);
          Transport transport = Transport.valueOf(arguments[2]);
          Uploader uploader =
              transport == Transport.RDMA
                  ? typed(arguments[0], port)
                  : grpc(GrpcTransport.dial(transport, arguments[0], port));
          return (endNs, size) -> {
            byte[] piece = Caller.payload(Integer.parseInt(size));
            int count = BYTES / piece.length;
            long sum = count * UploadServer.mark(piece.length, piece[0], piece[piece.length - 1]);
            return Caller.run(endNs, 0, () -> Caller.check(uploader.upload(piece, count) == sum));
          };
        });
  }

  private static Uploader typed(String host, int port) {
    CompletableFuture<ByteBufAllocator> allocator = new CompletableFuture<>();
    RdmaClient transport =
        Transport.checkedClient(host, port)
            .doOnConnected(connection -> allocator.complete(connection.channel().alloc()));
    RespClient client = RespClient.builder(transport).build();
    client.call("PING").block();
    Store store = RespServices.create().client(Store.class, client);
    return (bytes, count) -> {
      ByteBuf piece = allocator.join().directBuffer(bytes.length).writeBytes(bytes);
      try {
        Flux<ByteBuf> pieces = Flux.range(0, count).map(i -> piece.retainedDuplicate());
        return store.put(pieces).blockOptional().orElseThrow();
      } finally {
        piece.release();
      }
    };
  }

  private static Uploader grpc(ManagedChannel channel) {
    CallOptions onLoop = CallOptions.DEFAULT.withExecutor(Runnable::run);
    return (bytes, count) -> {
      Sender sender = new Sender(BytesValue.of(UnsafeByteOperations.unsafeWrap(bytes)), count);
      ClientCalls.asyncClientStreamingCall(channel.newCall(UploadServer.PUT, onLoop), sender);
      return sender.answer.join();
    };
  }

  /** Sends only while gRPC is ready, since it would otherwise queue the whole upload. */
  private static final class Sender implements ClientResponseObserver<BytesValue, Int64Value> {
    final CompletableFuture<Long> answer = new CompletableFuture<>();
    private final BytesValue piece;
    private int left;

    Sender(BytesValue piece, int count) {
      this.piece = piece;
      this.left = count;
    }

    @Override
    public void beforeStart(ClientCallStreamObserver<BytesValue> out) {
      out.setOnReadyHandler(
          () -> {
            while (left > 0 && out.isReady()) {
              out.onNext(piece);
              if (--left == 0) {
                out.onCompleted();
              }
            }
          });
    }

    @Override
    public void onNext(Int64Value sum) {
      answer.complete(sum.getValue());
    }

    @Override
    public void onError(Throwable error) {
      answer.completeExceptionally(error);
    }

    @Override
    public void onCompleted() {}
  }
}
