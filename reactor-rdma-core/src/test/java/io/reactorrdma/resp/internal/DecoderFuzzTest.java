package io.reactorrdma.resp.internal;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.Jazzer;
import io.reactorrdma.testing.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DecoderFuzzTest {
  /** A server's frames, for which the decoder has a short cut. */
  private static final List<String> CALL_FRAMES =
      List.of(
          ">3\r\n+reactor.reply\r\n:12\r\n$3\r\ntea\r\n",
          ">3\r\n+reactor.next\r\n:999999999999999999\r\n+OK\r\n",
          ">4\r\n+reactor.reply\r\n:1\r\n-ERR no\r\n$1\r\nx\r\n");

  @TempDir Path corpus;

  @Test
  void aShortSeededRunOfJazzerFindsNothing() throws IOException {
    assertThat(fuzz(10_000)).contains("Done 10000 runs");
  }

  @Test
  @Tag("full")
  void aLongRunOfJazzerFindsNothing() throws IOException {
    assertThat(fuzz(1_000_000)).contains("Done 1000000 runs");
  }

  private String fuzz(int runs) throws IOException {
    List<Object> seeds =
        Stream.of(
                CALL_FRAMES.stream(),
                ReplyCodecTest.everyType().map(row -> row.get()[1]),
                RequestDecoderTest.corpus().map(row -> row.get()[0]))
            .<Object>flatMap(kind -> kind)
            .toList();
    for (int i = 0; i < seeds.size(); i++) {
      Files.write(corpus.resolve("seed" + i), Codec.bytes((String) seeds.get(i)));
    }
    try (Child jazzer =
        Child.java(
            List.of("-Xmx256m", "-Xss4m", "-Dio.netty.leakDetection.level=disabled"),
            Jazzer.class,
            "--target_class=" + DecoderFuzzTarget.class.getName(),
            "--instrumentation_includes=io.reactorrdma.resp.**",
            // Left on, the hooks that watch Unsafe crash inside Netty.
            "--custom_hook_includes=io.reactorrdma.resp.**",
            "--reproducer_path=target",
            "-artifact_prefix=target/",
            // -Xmx is the limit. libFuzzer's own counts the peak of the process that started it.
            "-rss_limit_mb=0",
            "-seed=1",
            "-max_len=512",
            "-runs=" + runs,
            corpus.toString())) {
      return jazzer.awaitSuccess(Duration.ofMinutes(9));
    }
  }
}
