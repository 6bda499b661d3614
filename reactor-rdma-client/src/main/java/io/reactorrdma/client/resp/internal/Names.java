package io.reactorrdma.client.resp.internal;

import io.reactorrdma.channel.internal.options.HostAndPort;
import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.internal.Text;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** The instances that a user's publisher last listed. It subscribes at first use. Thread-safe. */
final class Names {
  private static final Duration RETRY_PAUSE = Duration.ofSeconds(1);

  private final Publisher<? extends Collection<String>> source;
  private final AtomicBoolean started = new AtomicBoolean();
  private final Disposable.Swap subscription = Disposables.swap();

  /** Completes at the first list, error or end. */
  private final CompletableFuture<Boolean> heard = new CompletableFuture<>();

  private volatile @Nullable List<InetSocketAddress> latest;
  private volatile @Nullable Throwable failure;
  private volatile Runnable onChange = () -> {};

  Names(Publisher<? extends Collection<String>> source) {
    this.source = source;
  }

  void onChange(Runnable listener) {
    onChange = listener;
  }

  /** Gives the latest list once there is one, on a thread that may block. */
  Mono<List<InetSocketAddress>> latest() {
    if (started.compareAndSet(false, true)) {
      subscription.update(
          Flux.from(source)
              .map(Names::parse)
              .subscribeOn(LibrarySchedulers.BLOCKING, false)
              .doOnError(this::onError)
              .retryWhen(
                  Retry.fixedDelay(Long.MAX_VALUE, RETRY_PAUSE)
                      .scheduler(LibrarySchedulers.PARALLEL))
              .subscribe(this::onList, this::onError, () -> heard.complete(true)));
    }
    return Mono.fromFuture(heard, true)
        .publishOn(LibrarySchedulers.BLOCKING)
        .then(Mono.fromCallable(this::listed));
  }

  void stop() {
    started.set(true);
    subscription.dispose();
    heard.complete(true);
  }

  private List<InetSocketAddress> listed() throws IOException {
    List<InetSocketAddress> list = latest;
    Throwable cause = failure;
    if (list == null && cause != null) {
      throw new IOException("The source of the addresses failed: " + Text.reason(cause), cause);
    }
    return list == null ? List.of() : list;
  }

  private void onList(List<InetSocketAddress> list) {
    boolean changed = !list.equals(latest);
    latest = list;
    failure = null;
    if (!heard.complete(true) && changed) {
      onChange.run();
    }
  }

  private void onError(Throwable error) {
    if (failure == null) {
      Settings.log.warn("The source of the addresses failed, so its last list stays in use", error);
    }
    failure = error;
    heard.complete(true);
  }

  private static List<InetSocketAddress> parse(Collection<String> addresses) {
    List<InetSocketAddress> parsed = new ArrayList<>();
    for (String address : addresses) {
      try {
        parsed.add(HostAndPort.parse(address));
      } catch (IllegalArgumentException malformed) {
        Settings.log.warn("Leaving out an address: {}", Text.printable(malformed.toString()));
      }
    }
    return List.copyOf(parsed);
  }
}
