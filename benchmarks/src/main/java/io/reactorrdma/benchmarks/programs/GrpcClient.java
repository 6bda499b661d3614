package io.reactorrdma.benchmarks.programs;

import com.google.protobuf.ByteString;
import com.google.protobuf.BytesValue;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.stub.ClientCalls;

/**
 * Calls a {@link GrpcServer} with blocking stubs. Takes the host, the port and the transport. A
 * variant is one of {@link Callers} for unary calls, or {@code BYTES stream}.
 */
public final class GrpcClient implements Callers.Echo {
  private static final int PAGE = 4096;

  private final ManagedChannel channel;

  GrpcClient(ManagedChannel channel) {
    this.channel = channel;
  }

  private GrpcClient(String[] arguments) {
    this(
        GrpcTransport.dial(
            Transport.valueOf(arguments[2]), arguments[0], Integer.parseInt(arguments[1])));
  }

  public static void main(String[] arguments) {
    Rounds.follow(
        () -> {
          if (Transport.valueOf(arguments[2]) == Transport.LOCAL) {
            GrpcServer.start(Transport.LOCAL, arguments[0]);
          }
          Callers callers = new Callers(() -> new GrpcClient(arguments));
          GrpcClient reader = new GrpcClient(arguments); // It connects only when it is used.
          return (endNs, variant) ->
              variant.endsWith(" stream")
                  ? reader.stream(endNs, Integer.parseInt(variant.split(" ", -1)[0]))
                  : callers.run(endNs, variant);
        });
  }

  @Override
  public Caller.Call of(byte[] message) {
    BytesValue sent = BytesValue.of(ByteString.copyFrom(message));
    return () ->
        check(
            sent,
            ClientCalls.blockingUnaryCall(channel, GrpcServer.ECHO, CallOptions.DEFAULT, sent));
  }

  @Override
  public void close() {
    channel.shutdown();
  }

  Tally stream(long endNs, int bytes) throws Exception {
    BytesValue sent = BytesValue.of(ByteString.copyFrom(Caller.payload(bytes)));
    var stream =
        ClientCalls.blockingV2ServerStreamingCall(
            channel, GrpcServer.REPEAT, CallOptions.DEFAULT, sent);
    Tally tally = Caller.run(endNs, 0, () -> check(sent, stream.read()));
    stream.cancel("The round is over", null);
    return tally;
  }

  private static void check(BytesValue sent, BytesValue reply) {
    int size = sent.getValue().size();
    Caller.check(reply.getValue().size() == size);
    for (int at = size - 1; at >= 0; at -= size < PAGE ? 1 : PAGE) {
      Caller.check(reply.getValue().byteAt(at) == sent.getValue().byteAt(at));
    }
  }
}
