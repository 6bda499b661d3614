package io.reactorrdma.cli.perf;

import io.reactorrdma.cli.options.ByteSize;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Sizes that double, and the table that has a row for each. */
record PerfSweep(long from, long to) {
  /** The sizes of perftest's {@code --all}. */
  static final PerfSweep ALL = new PerfSweep(2, 8 << 20);

  private static final String COLUMNS = "%10s %12s %12s %12s %10s %10s %10s";

  List<Long> sizes() {
    LongStream below = LongStream.iterate(from, size -> size > 0 && size < to, size -> 2 * size);
    return LongStream.concat(below, LongStream.of(to)).boxed().toList();
  }

  static String heading(PerfReport first) {
    return "%s over %s (%s): connections %d, depth %d%n"
            .formatted(
                first.plan().op(),
                first.fabric(),
                first.provider(),
                first.connections(),
                first.plan().depth())
        + COLUMNS.formatted("bytes", "operations", "op/s", "MiB/s", "p50 us", "p99 us", "max us");
  }

  static String row(PerfReport report) {
    var latency = report.tally().completion;
    return COLUMNS.formatted(
        report.plan().size(),
        report.tally().completed(),
        Math.round(report.rate()),
        decimal(report.rate() * report.plan().size() / (1 << 20)),
        decimal(latency.getValueAtPercentile(50) / 1e3),
        decimal(latency.getValueAtPercentile(99) / 1e3),
        decimal(latency.getMaxValue() / 1e3));
  }

  private static String decimal(double value) {
    return String.format(Locale.ROOT, "%.2f", value);
  }

  /** Reads {@code FROM:TO}. */
  static final class Converter implements ITypeConverter<PerfSweep> {
    @Override
    public PerfSweep convert(String text) {
      String[] ends = text.split(":", -1);
      PerfSweep sweep =
          ends.length == 2
              ? new PerfSweep(new ByteSize().convert(ends[0]), new ByteSize().convert(ends[1]))
              : null;
      if (sweep == null || sweep.from < 1 || sweep.from > sweep.to) {
        throw new TypeConversionException("write the smallest and largest size, as in 64:1MiB");
      }
      return sweep;
    }
  }
}
