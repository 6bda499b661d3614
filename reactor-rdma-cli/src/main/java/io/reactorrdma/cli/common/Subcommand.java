package io.reactorrdma.cli.common;

import io.netty.util.NetUtil;
import io.reactorrdma.verbs.RdmaProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** A command that first checks its options, and then runs. Owned by the main thread. */
@Command(sortOptions = false)
public abstract class Subcommand implements Callable<Integer> {
  @Spec @Nullable CommandSpec spec;

  /** An {@link IllegalArgumentException} from here is wrong usage, and not a failure. */
  protected void check(Usage usage) {}

  /** Returns whether it succeeded. */
  protected abstract boolean run() throws IOException, InterruptedException;

  @Override
  public final Integer call() throws IOException, InterruptedException {
    try {
      check(new Usage(commandLine().getParseResult()));
    } catch (IllegalArgumentException e) {
      throw new ParameterException(commandLine(), e.getMessage(), e);
    }
    return run() ? 0 : 1;
  }

  protected final CommandLine commandLine() {
    return Objects.requireNonNull(spec).commandLine();
  }

  protected final void print(String line) {
    commandLine().getOut().println(line);
  }

  /** Names a listener and what carries it, for a server's Ready line. */
  protected static String describe(InetSocketAddress address, List<RdmaProvider> providers) {
    return NetUtil.toSocketAddressString(address)
        + providers.stream().map(RdmaProvider::name).collect(Collectors.joining("+", " (", ")"));
  }
}
