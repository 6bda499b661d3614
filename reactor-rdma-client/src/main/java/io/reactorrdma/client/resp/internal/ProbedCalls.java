package io.reactorrdma.client.resp.internal;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.metrics.internal.CommandProbe;
import io.reactorrdma.metrics.internal.CommandProbe.Outcome;
import io.reactorrdma.metrics.internal.CommandProbe.Sample;
import io.reactorrdma.metrics.internal.CommandProbe.Subject;
import io.reactorrdma.resp.RespValue;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Puts probes around one client's calls. A name may be any text, so it becomes a tag only once the
 * server has run a command of that name. Thread-safe.
 */
public final class ProbedCalls {
  private static final int MAX_NAMES = 256;
  private static final Pattern NAME = Pattern.compile("[!-~]{1,64}");

  private final List<CommandProbe> probes;
  private final Supplier<Optional<TransportKind>> transport;
  private final Set<String> known = ConcurrentHashMap.newKeySet();

  public ProbedCalls(List<CommandProbe> probes, Supplier<Optional<TransportKind>> transport) {
    this.probes = probes;
    this.transport = transport;
  }

  public Mono<RespValue> around(Mono<RespValue> call, String command) {
    return probes.isEmpty()
        ? call
        : Mono.deferContextual(
            context -> CommandProbe.watch(call, reply -> false, start(command, context, null)));
  }

  /** Probes a service call, which is made with the headers that carry its trace. */
  public Mono<RespValue> aroundRequest(
      Function<Map<String, String>, Mono<RespValue>> call,
      String command,
      Map<String, String> given) {
    if (probes.isEmpty()) {
      return call.apply(given);
    }
    return Mono.deferContextual(
        context -> {
          Map<String, String> headers = new HashMap<>(given);
          return CommandProbe.watch(
              call.apply(headers), reply -> false, start(command, context, headers));
        });
  }

  /** Probes a stream likewise, from its subscription to its end. */
  public Flux<RespValue> aroundStream(
      Function<Map<String, String>, Flux<RespValue>> call,
      String command,
      Map<String, String> given) {
    if (probes.isEmpty()) {
      return call.apply(given);
    }
    String name = command.toLowerCase(Locale.ROOT);
    return Flux.deferContextual(
        context -> {
          Map<String, String> headers = new HashMap<>(given);
          return CommandProbe.watch(
              call.apply(headers).doOnNext(element -> learn(name)),
              start(command, context, headers));
        });
  }

  /** Starts every probe, and returns what stops them. */
  private BiConsumer<Outcome, @Nullable Throwable> start(
      String command, ContextView context, @Nullable Map<String, String> headers) {
    String name = command.toLowerCase(Locale.ROOT);
    Subject atStart = subject(name, null);
    List<Sample> samples = new ArrayList<>(probes.size());
    probes.forEach(probe -> samples.add(probe.start(atStart, context, headers)));
    return (outcome, error) -> {
      if (outcome == Outcome.SUCCESS) {
        learn(name);
      }
      Subject atEnd = subject(name, atStart.transport());
      samples.forEach(sample -> sample.stop(atEnd, outcome, error));
    };
  }

  private void learn(String name) {
    if (!known.contains(name)) {
      add(name);
    }
  }

  private synchronized void add(String name) {
    if (known.size() < MAX_NAMES && NAME.matcher(name).matches()) {
      known.add(name);
    }
  }

  private Subject subject(String name, @Nullable TransportKind ifUnconnected) {
    return new Subject(
        known.contains(name) ? name : CommandProbe.UNKNOWN, transport.get().orElse(ifUnconnected));
  }
}
