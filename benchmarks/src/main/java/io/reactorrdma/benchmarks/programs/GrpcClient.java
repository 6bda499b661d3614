package io.reactorrdma.benchmarks.programs;

import com.google.protobuf.ByteString;
import com.google.protobuf.BytesValue;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.stub.ClientCalls;

/**
 * Calls a {@link GrpcServer} with blocking stubs. Takes the host, the port and the transport. A
 * variant is {@code BYTES GAP_US} for unary calls, or {@code BYTES stream}.
 */
public final class GrpcClient {
  private static final int PAGE = 4096;

  private GrpcClient() {}

  public static void main(String[] arguments) {
    Rounds.follow(
        () -> {
          ManagedChannel channel =
              GrpcTransport.dial(
                  Transport.valueOf(arguments[2]), arguments[0], Integer.parseInt(arguments[1]));
          return (endNs, variant) -> {
            String[] words = variant.split(" ", -1);
            BytesValue sent =
                BytesValue.of(ByteString.copyFrom(Caller.payload(Integer.parseInt(words[0]))));
            if (!words[1].equals("stream")) {
              return Caller.run(
                  endNs,
                  Long.parseLong(words[1]),
                  () ->
                      check(
                          sent,
                          ClientCalls.blockingUnaryCall(
                              channel, GrpcServer.ECHO, CallOptions.DEFAULT, sent)));
            }
            var stream =
                ClientCalls.blockingV2ServerStreamingCall(
                    channel, GrpcServer.REPEAT, CallOptions.DEFAULT, sent);
            Tally tally = Caller.run(endNs, 0, () -> check(sent, stream.read()));
            stream.cancel("The round is over", null);
            return tally;
          };
        });
  }

  private static void check(BytesValue sent, BytesValue reply) {
    int size = sent.getValue().size();
    Caller.check(reply.getValue().size() == size);
    for (int at = size - 1; at >= 0; at -= size < PAGE ? 1 : PAGE) {
      Caller.check(reply.getValue().byteAt(at) == sent.getValue().byteAt(at));
    }
  }
}
