package io.reactorrdma.cli.common;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/**
 * Reads a size with Valkey's units, in which 1k is 1000 and 1kb is 1024, or with KiB and its kin.
 */
public final class ByteSize implements ITypeConverter<Long> {
  private static final Pattern SIZE =
      Pattern.compile("([0-9]+(?:\\.[0-9]+)?|\\.[0-9]+)\\s*(?:([kmgt])(i?b?)|b)?");

  @Override
  public Long convert(String text) {
    Matcher size = SIZE.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (!size.matches()) {
      throw new TypeConversionException(
          "'" + text + "' is not a size; write it like 65536, 64k, 100mb or 1.5GiB");
    }
    BigDecimal bytes = new BigDecimal(size.group(1));
    if (size.group(2) != null) {
      BigDecimal step = BigDecimal.valueOf(size.group(3).isEmpty() ? 1000 : 1024);
      bytes = bytes.multiply(step.pow("kmgt".indexOf(size.group(2)) + 1));
    } else if (bytes.scale() > 0) {
      throw new TypeConversionException("'" + text + "' needs a unit, such as mb");
    }
    if (bytes.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) > 0) {
      throw new TypeConversionException("'" + text + "' is too large");
    }
    return bytes.longValue();
  }
}
