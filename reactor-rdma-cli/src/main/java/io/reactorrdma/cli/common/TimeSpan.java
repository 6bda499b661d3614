package io.reactorrdma.cli.common;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a duration such as 500ms, 30s or 2min. A bare number is seconds. */
public final class TimeSpan implements ITypeConverter<Duration> {
  private static final Pattern SPAN =
      Pattern.compile("([0-9]{1,6}(?:\\.[0-9]*)?|\\.[0-9]+)\\s*(ms|s|sec|m|min|h|)");

  @Override
  public Duration convert(String text) {
    Matcher span = SPAN.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (!span.matches()) {
      throw new TypeConversionException(
          "'" + text + "' is not a duration; write it like 500ms, 30s, 2min or 1h");
    }
    long unitMs =
        switch (span.group(2)) {
          case "ms" -> 1;
          case "m", "min" -> 60_000;
          case "h" -> 3_600_000;
          default -> 1000;
        };
    return Duration.ofNanos(Math.round(Double.parseDouble(span.group(1)) * unitMs * 1e6));
  }
}
