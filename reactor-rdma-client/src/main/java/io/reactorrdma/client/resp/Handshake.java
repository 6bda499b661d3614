package io.reactorrdma.client.resp;

import io.reactorrdma.resp.RespException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import reactor.core.publisher.Mono;

/** What is said on each new connection, before any caller's command. */
final class Handshake {
  private static final Set<String> PASSING_CODES = Set.of("LOADING", "BUSY", "TRYAGAIN");

  private Handshake() {}

  static Mono<Void> run(Wire wire, Settings settings) {
    List<Object> hello = new ArrayList<>(List.of(settings.version().number()));
    if (settings.password() != null) {
      hello.addAll(List.of("AUTH", settings.user(), settings.password()));
    }
    if (settings.name() != null) {
      hello.addAll(List.of("SETNAME", settings.name()));
    }
    return wire.call("HELLO", hello.toArray())
        .then()
        .onErrorResume(Handshake::meansNoHello, error -> withoutHello(wire, settings))
        .then(settings.database() == 0 ? Mono.empty() : wire.call("SELECT", settings.database()))
        .then();
  }

  /** Tells whether trying again would only get the same refusal, as with a wrong password. */
  static boolean isFinal(Throwable error) {
    return error instanceof RespException refusal
        && !PASSING_CODES.contains(refusal.code())
        && !refusal.getMessage().startsWith("ERR max number of clients")
        && !refusal.getMessage().startsWith("ERR server is shutting down");
  }

  private static boolean meansNoHello(Throwable error) {
    return error instanceof RespException refusal
        && (refusal.code().equals("NOPROTO")
            || refusal.getMessage().startsWith("ERR unknown command"));
  }

  private static Mono<Void> withoutHello(Wire wire, Settings settings) {
    Mono<?> steps = Mono.empty();
    if (settings.password() != null) {
      steps =
          settings.user().equals("default")
              ? wire.call("AUTH", settings.password())
              : wire.call("AUTH", settings.user(), settings.password());
    }
    if (settings.name() != null) {
      steps = steps.then(wire.call("CLIENT", "SETNAME", settings.name()));
    }
    return steps.then();
  }
}
