package io.reactorrdma.benchmarks.micro;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.RespVersion;
import io.reactorrdma.resp.internal.ReplyDecoder;
import io.reactorrdma.resp.internal.RequestDecoder;
import io.reactorrdma.resp.internal.RespEncoder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** The four steps of a GET with a 64-byte value, between direct buffers and values. */
@State(Scope.Thread)
public class CodecBenchmark {
  private final byte[][] get = {"GET".getBytes(UTF_8), "key:000000000001".getBytes(UTF_8)};
  private final RespValue value = RespValue.bulk("v".repeat(64));
  private final ByteBuf request = ByteBufAllocator.DEFAULT.directBuffer();
  private final ByteBuf reply = ByteBufAllocator.DEFAULT.directBuffer();
  private final RequestDecoder requests = new RequestDecoder(1 << 20);
  private final ReplyDecoder replies = new ReplyDecoder();
  private final RespEncoder toRequest = encoderTo(request);
  private final RespEncoder toReply = encoderTo(reply);

  @Setup
  public void checkThatWhatIsEncodedDecodes() {
    encodeGet();
    encodeReply();
    if (!Arrays.deepEquals(decodeGet(), get) || !value.equals(decodeReply())) {
      throw new IllegalStateException("The codec changed a value");
    }
  }

  @Benchmark
  public void encodeGet() {
    toRequest.writeCommand(get);
    toRequest.finish();
  }

  @Benchmark
  public byte @Nullable [][] decodeGet() {
    return requests.decode(request.readerIndex(0), true);
  }

  @Benchmark
  public void encodeReply() {
    toReply.write(value, RespVersion.RESP3);
    toReply.finish();
  }

  @Benchmark
  public @Nullable RespValue decodeReply() {
    return replies.decode(reply.readerIndex(0));
  }

  private static RespEncoder encoderTo(ByteBuf out) {
    return new RespEncoder((bytes, length, lasting) -> out.clear().writeBytes(bytes, 0, length));
  }
}
