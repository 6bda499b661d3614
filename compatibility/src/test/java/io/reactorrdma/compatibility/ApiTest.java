package io.reactorrdma.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What compiled and linked against a release still does against today's jars. */
class ApiTest {
  static Stream<Arguments> modules() {
    return Release.all().stream()
        .flatMap(release -> Build.MODULES.stream().map(module -> arguments(module, release)));
  }

  @ParameterizedTest(name = "{0} since {1}")
  @MethodSource("modules")
  void japicmpFindsNoBinaryOrSourceBreak(String module, Release release) {
    assertThat(ApiComparison.breaks(module, release.build(), Build.today()))
        .as("The breaks in %s since %s", module, release)
        .isEmpty();
  }
}
