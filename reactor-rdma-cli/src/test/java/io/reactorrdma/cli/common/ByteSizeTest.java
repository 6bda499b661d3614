package io.reactorrdma.cli.common;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.TypeConversionException;

class ByteSizeTest {
  @ParameterizedTest
  @CsvSource({
    "100, 100",
    "7b, 7",
    "64k, 64000",
    "64kb, 65536",
    "1mb, 1048576",
    "1MiB, 1048576",
    "512Mi, 536870912",
    "' 1.5 GB ', 1610612736",
    "2G, 2000000000"
  })
  void sizesAreReadAsPeopleTypeThem(String text, long bytes) {
    assertThat(new ByteSize().convert(text)).isEqualTo(bytes);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "mb", "-1", "1,5gb", "1.5", "1xb", "99999999999tb"})
  void whatIsNotClearlyASizeIsRefused(String text) {
    assertThatExceptionOfType(TypeConversionException.class)
        .isThrownBy(() -> new ByteSize().convert(text))
        .withMessageContaining("'" + text + "'");
  }
}
