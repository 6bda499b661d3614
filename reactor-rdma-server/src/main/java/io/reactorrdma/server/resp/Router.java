package io.reactorrdma.server.resp;

import io.reactorrdma.internal.Text;
import io.reactorrdma.metrics.internal.CommandProbe;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.RespVersion;
import io.reactorrdma.resp.internal.CallFrames;
import io.reactorrdma.resp.internal.HandshakeErrors;
import io.reactorrdma.resp.internal.RequestDecoder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds a command's route without allocating, or a route that refuses it. Immutable. */
final class Router {
  private static final Set<String> BEFORE_LOGIN = Set.of("auth", "hello", "quit", "reset");
  private static final Set<String> WHILE_SUBSCRIBED =
      Set.of(
          "subscribe",
          "psubscribe",
          "ssubscribe",
          "unsubscribe",
          "punsubscribe",
          "sunsubscribe",
          "ping",
          "quit",
          "reset");

  /** The tag for a command that is not run as things stand, or with these arguments. */
  private static final String REFUSED = "REFUSED";

  /** A web page can make a browser post to a local port. What follows must not run as commands. */
  private static final Route HTTP =
      Route.immediate(
          "",
          -1,
          request -> {
            request.session().close();
            return Request.NO_REPLY;
          });

  /** A command: the route of its bare name, and those of its subcommands. */
  record Command(String name, Route route, List<Route> subcommands) {}

  /** Tells, by a command's first word, whether its large arguments stay in buffers. */
  final Predicate<byte[]> wantsBuffers;

  private final List<CommandProbe> probes;
  private final Route notLoggedIn;
  private final Route unknown;
  private final Route unknownSubcommand;
  private final List<Command> commands = new ArrayList<>();
  private final @Nullable Command[] table;

  Router(Collection<Route> routes, Set<String> withBuffers, List<CommandProbe> probes) {
    wantsBuffers =
        name -> {
          Command command = find(name);
          return command != null && withBuffers.contains(command.name);
        };
    this.probes = probes;
    notLoggedIn = refusal(REFUSED, request -> "NOAUTH Authentication required.");
    unknown = refusal(CommandProbe.UNKNOWN, Router::unknownCommand);
    unknownSubcommand = refusal(CommandProbe.UNKNOWN, Router::unknownSubcommand);
    Map<String, List<Route>> families = new TreeMap<>();
    for (Route route : routes) {
      families.computeIfAbsent(route.command(), n -> new ArrayList<>()).add(route);
    }
    families.forEach((name, family) -> commands.add(command(name, family)));
    table = new Command[Integer.highestOneBit(commands.size()) * 8];
    for (Command command : commands) {
      int slot = slot(RespValue.bulk(command.name).asBytes());
      while (table[slot] != null) {
        slot = (slot + 1) & (table.length - 1);
      }
      table[slot] = command;
    }
  }

  List<Command> commands() {
    return commands;
  }

  @Nullable Command find(byte[] name) {
    for (int slot = slot(name); ; slot = (slot + 1) & (table.length - 1)) {
      Command command = table[slot];
      if (command == null || Text.equalsIgnoreCase(name, command.name)) {
        return command;
      }
    }
  }

  /** Returns the route for these words, making its checks in the order in which Valkey does. */
  @SuppressWarnings("ReferenceEquality") // TOO_LARGE is a marker.
  Route route(byte[][] words, Session session) {
    if (words == RequestDecoder.TOO_LARGE) {
      // The connection goes on, since it may carry the commands of many callers.
      return refusal(REFUSED, Router::tooLarge);
    }
    Command command = find(words[0]);
    if (command == null) {
      if (Text.equalsIgnoreCase(words[0], "post") || Text.equalsIgnoreCase(words[0], "host:")) {
        return HTTP;
      }
      return session.loggedIn ? unknown : notLoggedIn;
    } else if (!session.loggedIn && !BEFORE_LOGIN.contains(command.name)) {
      return notLoggedIn;
    }
    Route route =
        command.subcommands.isEmpty() || words.length == 1
            ? command.route
            : subcommand(command, words[1]);
    if (route == null) {
      return unknownSubcommand;
    } else if (!route.accepts(words.length)) {
      return refusal(
          REFUSED, request -> RespException.wrongNumberOfArguments(route.name()).getMessage());
    } else if (session.subscribed
        && session.version() == RespVersion.RESP2
        && !WHILE_SUBSCRIBED.contains(command.name)) {
      return refusal(REFUSED, request -> notWhileSubscribed(route));
    }
    return route;
  }

  private int slot(byte[] name) {
    int hash = 0;
    for (int i = Math.min(name.length, 32) - 1; i >= 0; i--) {
      hash = 31 * hash + Text.lowerCase(name[i]);
    }
    return (hash ^ hash >>> 11) & (table.length - 1);
  }

  private static @Nullable Route subcommand(Command command, byte[] word) {
    for (Route route : command.subcommands) {
      if (Text.equalsIgnoreCase(word, route.name().substring(command.name.length() + 1))) {
        return route;
      }
    }
    return null;
  }

  private Command command(String name, List<Route> family) {
    // With no route of its own, a bare name has too few words, so this handler never runs.
    Route bare = Route.immediate(name, -2, request -> Request.NO_REPLY);
    List<Route> subcommands = new ArrayList<>();
    List<RespValue> help = new ArrayList<>();
    help.add(RespValue.simple(name.toUpperCase(Locale.ROOT) + " has these subcommands:"));
    for (Route route : family) {
      if (route.name().equals(name)) {
        bare = route;
      } else {
        subcommands.add(probed(route));
        help.add(RespValue.simple(route.name().replace('|', ' ').toUpperCase(Locale.ROOT)));
      }
    }
    if (!subcommands.isEmpty() && family.stream().noneMatch(r -> r.name().endsWith("|help"))) {
      subcommands.add(probed(Route.immediate(name + "|help", 2, request -> RespValue.array(help))));
    }
    return new Command(name, probed(bare), subcommands);
  }

  private Route probed(Route route) {
    // A frame is not a command: the call inside it is measured.
    return CallFrames.COMMANDS.contains(route.name()) ? route : probed(route, route.name());
  }

  /** With no probe, a route stays as it is and so pays nothing. */
  private Route probed(Route route, String tag) {
    Route probed = route;
    for (CommandProbe probe : probes) {
      probed = probed.probed(tag, probe);
    }
    return probed;
  }

  private Route refusal(String tag, Function<Request, String> error) {
    return probed(Route.immediate("", -1, error.andThen(RespValue::error)), tag);
  }

  private static String tooLarge(Request request) {
    return "ERR request is larger than this server's limit of %d bytes; send less at once, or give the server more heap"
        .formatted(request.session().owner.clients.limits.maxRequestBytes());
  }

  private static String unknownCommand(Request request) {
    StringBuilder arguments = new StringBuilder();
    int room = Request.MAX_ECHO_BYTES;
    for (int i = 1; i < request.size() && room > 0; i++) {
      arguments.append('\'').append(Text.printable(request.bytes(i), room)).append("' ");
      room -= Math.min(room, request.bytes(i).length) + 3;
    }
    return "%s '%s', with args beginning with: %s"
        .formatted(HandshakeErrors.UNKNOWN_COMMAND, request.printable(0), arguments);
  }

  private static String unknownSubcommand(Request request) {
    String command = request.printable(0).toUpperCase(Locale.ROOT);
    return "ERR unknown subcommand '" + request.printable(1) + "'. Try " + command + " HELP.";
  }

  private static String notWhileSubscribed(Route route) {
    return "ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context"
        .formatted(route.name());
  }
}
