package io.reactorrdma.cli.common;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.stream.Stream;
import picocli.CommandLine.ParseResult;

/** Checks that options fit together. Each refusal is an {@link IllegalArgumentException}. */
public record Usage(ParseResult parsed) {
  public static void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new IllegalArgumentException(otherwise);
    }
  }

  /** Looks up the host that an option gave. */
  public static InetSocketAddress address(String option, String host, int port) {
    try {
      return new InetSocketAddress(InetAddress.getByName(host), port);
    } catch (UnknownHostException e) {
      throw new IllegalArgumentException(option + " takes one IP address or known host name", e);
    }
  }

  /** Tells whether the command line has any of these options. */
  public boolean has(String... options) {
    return Stream.of(options).anyMatch(parsed::hasMatchedOption);
  }

  public void atMostOne(String... options) {
    int last = options.length - 1;
    require(
        Stream.of(options).filter(this::has).count() <= 1,
        "Choose one of "
            + String.join(", ", Arrays.copyOf(options, last))
            + " and "
            + options[last]);
  }
}
