package io.reactorrdma.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NumaTest {
  @Test
  void aThreadsNodeIsThatOfTheProcessorInField39(@TempDir Path folder) throws IOException {
    String fields =
        IntStream.rangeClosed(3, 52).mapToObj(String::valueOf).collect(Collectors.joining(" "));
    Path stat = Files.writeString(folder.resolve("stat"), "1 (a name) 2) " + fields);
    assertThat(Numa.nodeOfThread(stat, folder)).isEqualTo(Numa.NONE);

    Files.createDirectories(folder.resolve("cpu39/node12"));

    assertThat(Numa.nodeOfThread(stat, folder)).isEqualTo(12);
  }
}
