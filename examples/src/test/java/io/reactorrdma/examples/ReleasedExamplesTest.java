package io.reactorrdma.examples;

import io.reactorrdma.testing.Release;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** The examples of the last release compile against today's library, and do the same on it. */
class ReleasedExamplesTest extends ExamplesTest {
  private static List<String> released;

  @BeforeAll
  static void compile(@TempDir Path classes) throws IOException {
    released = Release.compile("examples", classes);
  }

  @Override
  List<String> jvmOptions() {
    return released;
  }
}
