package io.reactorrdma.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CommandLinesTest {
  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void commandsAreReadFromAnyEncodingThatHasAByteOrderMark(String encoding) throws IOException {
    CommandLines lines =
        new CommandLines(
            new ByteArrayInputStream("\uFEFFé 'a b'\r\n\rx".getBytes(Charset.forName(encoding))));
    assertThat(lines.next())
        .isDeepEqualTo(new byte[][] {"é".getBytes(UTF_8), "a b".getBytes(UTF_8)});
    assertThat(lines.next()).isEmpty();
    assertThat(lines.next()).isDeepEqualTo(new byte[][] {{'x'}});
    assertThat(lines.next()).isNull();
  }
}
