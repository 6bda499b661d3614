package io.reactorrdma.client.resp;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.internal.HandshakeErrors;
import java.util.ArrayList;
import java.util.List;
import reactor.core.publisher.Mono;

/** What is said on each new connection, before any caller's command. */
final class Handshake {
  private Handshake() {}

  static Mono<Void> run(CommandHandler handler, Settings settings) {
    List<Object> hello = new ArrayList<>(List.of(settings.version().number()));
    if (settings.password() != null) {
      hello.addAll(List.of("AUTH", settings.user(), settings.password()));
    }
    if (settings.name() != null) {
      hello.addAll(List.of("SETNAME", settings.name()));
    }
    return handler
        .call("HELLO", hello.toArray())
        .then()
        .onErrorResume(Handshake::meansNoHello, error -> withoutHello(handler, settings))
        .then(settings.database() == 0 ? Mono.empty() : handler.call("SELECT", settings.database()))
        .then();
  }

  /** Tells whether trying again would only get the same refusal, as with a wrong password. */
  static boolean isFinal(Throwable error) {
    return error instanceof RespException refusal && !HandshakeErrors.isTemporary(refusal);
  }

  private static boolean meansNoHello(Throwable error) {
    return error instanceof RespException refusal && HandshakeErrors.meansResp2Only(refusal);
  }

  private static Mono<Void> withoutHello(CommandHandler handler, Settings settings) {
    Mono<?> steps = Mono.empty();
    if (settings.password() != null) {
      steps =
          settings.user().equals("default")
              ? handler.call("AUTH", settings.password())
              : handler.call("AUTH", settings.user(), settings.password());
    }
    if (settings.name() != null) {
      steps = steps.then(handler.call("CLIENT", "SETNAME", settings.name()));
    }
    return steps.then();
  }
}
