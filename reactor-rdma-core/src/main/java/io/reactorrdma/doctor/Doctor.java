package io.reactorrdma.doctor;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.internal.Text;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;

/**
 * Says whether real RDMA works in this process, as {@code reactor-rdma doctor} does, and helps to
 * explain failures. Its methods are thread-safe.
 *
 * <pre>{@code
 * Doctor.examine(RdmaSettings.defaults())
 *     .filter(diagnosis -> !diagnosis.usable())
 *     .subscribe(diagnosis -> log.warn(diagnosis.toText()));
 * }</pre>
 */
public final class Doctor {
  /** A chain of causes can be a circle. */
  private static final int MAX_CAUSES = 32;

  private Doctor() {}

  /**
   * Runs every check, for connections with these settings. For each active port that includes a
   * self-test, which listens on a free port at the device's own address, connects to it, and checks
   * the bytes of a write, a read, a send and a stream that fills the receive ring several times.
   * Shared memory needs no device, so the settings' provider is ignored.
   *
   * <p>Each subscription examines the host again, on a thread of the library's that may block, and
   * signals there. What is wrong with the host is reported in the diagnosis, and not as an error.
   * Every step has a time limit. Cancelling discards the diagnosis, and the self-test still closes
   * what it has opened.
   */
  public static Mono<Diagnosis> examine(RdmaSettings settings) {
    return diagnose(settings, true);
  }

  /**
   * Runs the checks of {@link #examine} except the self-test, so it neither listens nor connects.
   * It takes an active port with an IP address as usable. It signals, and is cancelled, as {@code
   * examine} is.
   */
  public static Mono<Diagnosis> inspect(RdmaSettings settings) {
    return diagnose(settings, false);
  }

  /**
   * Says which path a busy connection in mode {@code AUTO} takes to a server, and why not a better
   * one. It connects, greets, and has the connection move at once. It sends no request, so the
   * server must be one of this library's, or speak HTTP or RESP, whose servers refuse a greeting.
   *
   * <p>The first finding is {@code path}: {@code OK} on RDMA or shared memory, {@code WARN} on TCP,
   * and {@code FAIL} with no connection. On RDMA, a finding {@code cards} follows for each pair of
   * cards that large messages could use. It signals, and is cancelled, as {@link #examine} is.
   */
  public static Mono<List<Diagnosis.Check>> examinePath(
      RdmaSettings settings, InetSocketAddress server) {
    requireNonNull(settings, "settings");
    requireNonNull(server, "server");
    return offLoop(() -> PathCheck.run(settings, server));
  }

  private static Mono<Diagnosis> diagnose(RdmaSettings settings, boolean selfTest) {
    requireNonNull(settings, "settings");
    return offLoop(() -> new Examination(settings, selfTest).run());
  }

  /**
   * Unlike {@code subscribeOn}, this signals a {@link LinkageError}, which Reactor would drop and
   * so leave the subscriber waiting. Nor does cancelling interrupt the loading of a library.
   */
  static <T> Mono<T> offLoop(Supplier<T> work) {
    return Mono.fromFuture(
        () -> CompletableFuture.supplyAsync(work, LibrarySchedulers.BLOCKING::schedule));
  }

  /**
   * Returns the messages of a failure and of its causes as one line for an operator. A message that
   * an outer one repeats is left out, and control characters become spaces, since a message may
   * quote a peer. This does not block.
   */
  public static String describe(Throwable failure) {
    return Text.printable(describe(requireNonNull(failure, "failure"), MAX_CAUSES));
  }

  private static String describe(Throwable wrapped, int causesLeft) {
    Throwable error = Exceptions.unwrap(wrapped);
    String message = Text.reason(error);
    String cause =
        error.getCause() == null || causesLeft == 0
            ? ""
            : describe(error.getCause(), causesLeft - 1);
    return message.contains(cause) ? message : message + ": " + cause;
  }

  /**
   * Returns the name of the RDMA device, such as {@code mlx5_0}, that has this address of this
   * host. The result is empty if no device has it, and for a loopback or link-local address. This
   * reads files, so do not call it on an event loop.
   */
  public static Optional<String> deviceOf(InetAddress address) {
    return Sysfs.deviceOf(requireNonNull(address, "address"));
  }

  /**
   * Sets the memlock limit of the whole process and gives up the privilege to exceed it, so that a
   * test run by root shows how a program behaves for an ordinary user. It cannot be undone, and it
   * does not affect shared memory, which pins nothing.
   *
   * <p>The limit is set on subscription. The result signals on the provider's control thread, which
   * must not be blocked. It fails with an {@link IOException} if real RDMA is unavailable or the
   * system refuses the limit. Cancelling does not restore the old limit.
   *
   * @throws IllegalArgumentException if {@code bytes} is negative
   */
  public static Mono<Void> limitMemlock(long bytes) {
    if (bytes < 0) {
      throw new IllegalArgumentException("The memlock limit must be 0 or more, not " + bytes);
    }
    return onControl(
            provider -> {
              provider.enforcePinLimit(bytes);
              return bytes;
            })
        .then();
  }

  /** A slow call on the provider of real RDMA. */
  interface Verb<T> {
    T call(VerbsProvider provider) throws IOException;
  }

  static <T> Mono<T> onControl(Verb<T> verb) {
    VerbsProvider provider = (VerbsProvider) RdmaProvider.disni();
    return Mono.fromFuture(() -> provider.submit(() -> verb.call(provider)));
  }
}
