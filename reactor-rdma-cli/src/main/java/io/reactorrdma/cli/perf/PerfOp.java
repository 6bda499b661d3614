package io.reactorrdma.cli.perf;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** What {@code perf} can measure. The order is part of the plan's format. */
enum PerfOp {
  SEND,
  READ,
  WRITE,
  SEND_INVALIDATE,
  ATOMIC,
  STREAM;

  /** Returns whether the server must post a receive for each operation. */
  boolean isSend() {
    return this == SEND || this == SEND_INVALIDATE;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Reads an operation's name. */
  static final class Converter implements ITypeConverter<PerfOp> {
    @Override
    public PerfOp convert(String text) {
      return Stream.of(values())
          .filter(op -> op.toString().equalsIgnoreCase(text))
          .findFirst()
          .orElseThrow(
              () ->
                  new TypeConversionException("'" + text + "' is not one of " + List.of(values())));
    }
  }
}
