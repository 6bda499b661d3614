package io.reactorrdma.client.resp;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.metrics.internal.CommandProbe;
import io.reactorrdma.metrics.internal.CommandProbe.Outcome;
import io.reactorrdma.metrics.internal.CommandProbe.Sample;
import io.reactorrdma.metrics.internal.CommandProbe.Subject;
import io.reactorrdma.resp.RespValue;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Puts probes around one client's calls. A name may be any text, so it becomes a tag only once the
 * server has run a command of that name. Thread-safe.
 */
final class ProbedCalls {
  private static final int MAX_NAMES = 256;
  private static final Pattern NAME = Pattern.compile("[!-~]{1,64}");

  private final List<CommandProbe> probes;
  private final Supplier<Optional<TransportKind>> transport;
  private final Set<String> known = ConcurrentHashMap.newKeySet();

  ProbedCalls(List<CommandProbe> probes, Supplier<Optional<TransportKind>> transport) {
    this.probes = probes;
    this.transport = transport;
  }

  Mono<RespValue> around(Mono<RespValue> call, String command) {
    if (probes.isEmpty()) {
      return call;
    }
    Mono<RespValue> probed = call;
    for (CommandProbe probe : probes) {
      probed = around(probed, command.toLowerCase(Locale.ROOT), probe);
    }
    return probed;
  }

  private Mono<RespValue> around(Mono<RespValue> call, String name, CommandProbe probe) {
    return Mono.deferContextual(
        context -> {
          Subject atStart = subject(name, null);
          Sample sample = probe.start(atStart, context);
          return CommandProbe.watch(
              call,
              reply -> false,
              (outcome, error) -> {
                if (outcome == Outcome.SUCCESS && !known.contains(name)) {
                  learn(name);
                }
                sample.stop(subject(name, atStart.transport()), outcome, error);
              });
        });
  }

  private synchronized void learn(String name) {
    if (known.size() < MAX_NAMES && NAME.matcher(name).matches()) {
      known.add(name);
    }
  }

  private Subject subject(String name, @Nullable TransportKind ifUnconnected) {
    return new Subject(
        known.contains(name) ? name : CommandProbe.UNKNOWN, transport.get().orElse(ifUnconnected));
  }
}
