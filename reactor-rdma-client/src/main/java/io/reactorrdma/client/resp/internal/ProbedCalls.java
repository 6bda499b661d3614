package io.reactorrdma.client.resp.internal;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.metrics.internal.CommandProbe;
import io.reactorrdma.metrics.internal.CommandProbe.Operation;
import io.reactorrdma.metrics.internal.CommandProbe.Outcome;
import io.reactorrdma.metrics.internal.CommandProbe.Sample;
import io.reactorrdma.metrics.internal.CommandProbe.Subject;
import io.reactorrdma.resp.RespValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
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
            context ->
                CommandProbe.watch(
                    call, reply -> false, start(command, Operation.UNNAMED, context, null)));
  }

  public boolean isEmpty() {
    return probes.isEmpty();
  }

  /**
   * Starts every probe.
   *
   * @param trace takes the headers that carry a service call's trace; null for a command
   */
  public Started start(
      String command,
      Operation operation,
      ContextView context,
      @Nullable Map<String, String> trace) {
    String name = command.toLowerCase(Locale.ROOT);
    if (!operation.equals(Operation.UNNAMED)) {
      // The program names these, and no input of its own does.
      learn(name);
    }
    Started started = new Started(name, subject(name, operation, null));
    probes.forEach(probe -> started.samples.add(probe.start(started.atStart, context, trace)));
    return started;
  }

  /** Stops the probes of one call. */
  public final class Started implements BiConsumer<Outcome, @Nullable Throwable> {
    private final String name;
    private final Subject atStart;
    private final List<Sample> samples = new ArrayList<>(probes.size());

    private Started(String name, Subject atStart) {
      this.name = name;
      this.atStart = atStart;
    }

    /** Reports that the server has run the command. */
    public void onRun() {
      learn(name);
    }

    @Override
    public void accept(Outcome outcome, @Nullable Throwable error) {
      if (outcome == Outcome.SUCCESS) {
        onRun();
      }
      Subject atEnd = subject(name, atStart.operation(), atStart.transport());
      samples.forEach(sample -> sample.stop(atEnd, outcome, error));
    }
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

  private Subject subject(String name, Operation operation, @Nullable TransportKind ifUnconnected) {
    return new Subject(
        known.contains(name) ? name : CommandProbe.UNKNOWN,
        operation,
        transport.get().orElse(ifUnconnected));
  }
}
