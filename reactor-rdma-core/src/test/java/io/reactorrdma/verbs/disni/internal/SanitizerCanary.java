package io.reactorrdma.verbs.disni.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.util.internal.PlatformDependent;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Lab;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Shows that the checks of {@code test-support/test-native}, which alone runs this class, are on: a
 * JVM with this one's options and environment misuses the library, and must be caught.
 */
@Lab
class SanitizerCanary {
  @ParameterizedTest(name = "{0}") // The script would take a report in the name for a finding.
  @CsvSource({
    "freed, 'AddressSanitizer: heap-use-after-free'",
    "misaligned, 'runtime error: member access within misaligned address'",
    "null, 'FATAL ERROR in native method'"
  })
  void aMisuseOfTheLibraryIsCaught(String misuse, String report) {
    List<String> options =
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
            .filter(option -> !option.startsWith("-agent"))
            .toList();
    try (Child child = Child.java(options, Misuse.class, misuse)) {
      assertThat(child.awaitExit()).isNotZero();
      assertThat(child.output()).contains(report);
    }
  }

  static final class Misuse {
    private Misuse() {}

    public static void main(String[] arguments) throws IOException {
      NativeLibrary.load();
      long block = PlatformDependent.allocateMemory(1024);
      switch (arguments[0]) {
        case "freed" -> {
          PlatformDependent.freeMemory(block);
          Native.context(block);
        }
        case "misaligned" -> Native.context(block + 1);
        default -> Native.address(block, false, null);
      }
    }
  }
}
