package io.reactorrdma.compatibility.survey;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Reads the commands, their options and the values of enumerated options from picocli's model. */
final class Flags {
  private Flags() {}

  static List<String> of(Class<?> mainClass) {
    return of("reactor-rdma", new CommandLine(mainClass).getCommandSpec());
  }

  private static List<String> of(String command, CommandSpec spec) {
    List<String> entries = new ArrayList<>();
    entries.add(command);
    if (!spec.positionalParameters().isEmpty()) {
      entries.add(command + " ARGUMENT");
    }
    for (OptionSpec option : spec.options()) {
      for (String name : option.names()) {
        String flag = command + " " + name;
        if (option.arity().min() == 0) {
          entries.add(flag);
        }
        if (option.arity().max() > 0) {
          entries.add(flag + " VALUE");
        }
        if (option.completionCandidates() != null) {
          option.completionCandidates().forEach(value -> entries.add(flag + " " + value));
        }
      }
    }
    spec.subcommands()
        .forEach((name, child) -> entries.addAll(of(command + " " + name, child.getCommandSpec())));
    return entries;
  }
}
