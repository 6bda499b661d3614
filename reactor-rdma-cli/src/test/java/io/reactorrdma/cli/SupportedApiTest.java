package io.reactorrdma.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SupportedApiTest {
  @ParameterizedTest
  @ValueSource(
      strings = {"io.netty.util.internal", "StackWalker", "getStackTrace", "getCallerClass"})
  void noMainCodeUses(String name) throws IOException {
    for (Path source : MainSources.all()) {
      assertThat(Files.readString(source).contains(name)).as("%s in %s", name, source).isFalse();
    }
  }
}
