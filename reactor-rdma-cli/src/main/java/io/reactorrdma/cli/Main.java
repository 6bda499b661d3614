package io.reactorrdma.cli;

import io.reactorrdma.cli.client.CliCommand;
import io.reactorrdma.cli.common.ArgumentBytes;
import io.reactorrdma.cli.doctor.DoctorCommand;
import io.reactorrdma.cli.perf.PerfCommand;
import io.reactorrdma.cli.serve.ServeCommand;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.internal.Text;
import java.util.Objects;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code reactor-rdma} command. It exits with 1 for a failure, and 2 for wrong usage. */
@Command(
    name = "reactor-rdma",
    description = "Serves and speaks Valkey's protocol over RDMA.",
    subcommands = {ServeCommand.class, CliCommand.class, DoctorCommand.class, PerfCommand.class})
public final class Main {
  // Not -h, which names the host, as it does for valkey-cli.
  @Option(
      names = "--help",
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(names = "--version", versionHelp = true, description = "Show the version.")
  boolean version;

  private Main() {}

  /** Runs the command, and exits. */
  public static void main(String[] arguments) {
    System.exit(commandLine().execute(ArgumentBytes.recover(arguments)));
  }

  static CommandLine commandLine() {
    CommandLine commandLine =
        new CommandLine(new Main())
            // A value such as @home is data, not the name of a file of options.
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setParameterExceptionHandler((error, all) -> wrongUsage(error))
            .setExecutionExceptionHandler(Main::failed);
    String version = Main.class.getPackage().getImplementationVersion();
    commandLine.getCommandSpec().version("reactor-rdma " + Objects.toString(version, "unpackaged"));
    Objects.requireNonNull(commandLine.getSubcommands().get("cli")).setStopAtPositional(true);
    return commandLine;
  }

  private static int wrongUsage(ParameterException error) {
    CommandLine command = error.getCommandLine();
    command.getErr().println("reactor-rdma: " + Text.printable(Text.reason(error)));
    UnmatchedArgumentException.printSuggestions(error, command.getErr());
    if (command.getParent() == null) {
      command.usage(command.getErr());
    } else {
      command.getErr().println("See: " + command.getCommandSpec().qualifiedName() + " --help");
    }
    return 2;
  }

  private static int failed(Exception error, CommandLine command, ParseResult parsed) {
    LoggerFactory.getLogger(Main.class).debug("Failed", error);
    command.getErr().println("reactor-rdma: " + Doctor.describe(error));
    return 1;
  }
}
