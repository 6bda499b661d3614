package io.reactorrdma.examples.boot;

import io.reactorrdma.examples.reader.ReaderApplication;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Release;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** The applications of the last release compile against today's starter, and do the same on it. */
class ReleasedApplicationsTest extends FatJarOnShmTest {
  private static List<String> released;

  @BeforeAll
  static void compile(@TempDir Path classes) throws IOException {
    released = Release.compile("examples/spring-boot", classes);
  }

  @Override
  List<String> command(String jar) {
    return Child.javaCommand(
        released,
        jar.equals("notes.jar") ? NotesApplication.class : ReaderApplication.class,
        "--logging.level.root=info");
  }
}
